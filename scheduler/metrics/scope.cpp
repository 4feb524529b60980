#include "scheduler/metrics/scope.hpp"

namespace fairwarp {
namespace {

double gpus_in(const TresAmounts& amounts, const TresCatalog& catalog) {
  return static_cast<double>(gpus_among(amounts, catalog));
}

}  // namespace

Scope::Scope(const Workload& workload) : workload_(workload) {
  if (jobs().size() > 0) begin_ = std::ranges::min(jobs().submit);
  begin_ = workload.warm_start.value_or(begin_);
  const Site& site = workload.site;
  Column<KindId, double> nodes_of_kind(site.nodes.kinds.size());
  for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
    const NodeId node{i};
    if (site.nodes.state[node] != NodeState::kFuture) ++nodes_of_kind[site.nodes.kind[node]];
  }
  for (std::uint32_t i = 0; i < nodes_of_kind.size(); ++i) {
    const NodeKind& kind = site.nodes.kinds[KindId{i}];
    cpus_ += nodes_of_kind[KindId{i}] * kind.cpus;
    gpus_ += nodes_of_kind[KindId{i}] * gpus_in(kind.gres, site.tres);
    TresAmounts& own = gpus_by_kind_.emplace_back();
    for (const auto& [type, count] : kind.gres) {
      if (!site.tres.is_gpu(type) || count == 0) continue;
      own.at(type) = count;
      gpus_by_type_.at(type) += static_cast<std::uint64_t>(nodes_of_kind[KindId{i}]) * count;
    }
  }
  for (const Request& request : site.requests) {
    const std::uint32_t tasks = request.cpus / std::max(1U, request.cpus_per_task);
    gpu_requests_.push_back({gpus_in(request.gres_per_node, site.tres),
                             std::max(gpus_in(request.gres_per_job, site.tres),
                                      gpus_in(request.gres_per_task, site.tres) * tasks)});
  }
}

Interval Scope::arrivals() const {
  return clipped({begin_, jobs().size() == 0 ? begin_ : jobs().submit.back()});
}

}  // namespace fairwarp
