#include "scheduler/forecast/room.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/known_value.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp::forecast {
namespace {

bool holds_at(Interval during, Instant at) {
  return during.begin <= at && at < during.end;
}

NodeSet nodes_on_offer(const Workload& workload, bool has_reservations, Instant at) {
  const Site& site = workload.site;
  NodeSet nodes = NodeSet::all(site.nodes.size());
  for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
    if (site.nodes.state[NodeId{i}] != NodeState::kUp) nodes.erase(NodeId{i});
  }
  for (const Outage& outage : workload.outages) {
    if (holds_at(outage.during, at)) nodes.erase(outage.nodes);
  }
  for (const Reservation& reservation : site.reservations) {
    if (has_reservations && holds_at(slurm::occurrence(reservation, at), at))
      nodes.erase(reservation.nodes);
  }
  return nodes;
}

std::uint64_t whole_rest(std::uint64_t all, double held) {
  return static_cast<std::uint64_t>(std::max(std::llround(static_cast<double>(all) - held), 0LL));
}

}  // namespace

void add_room(const Workload& workload, const EventLoop* loop, const Scenario& scenario, Instant at,
              std::vector<Room>& rooms) {
  const Site& site = workload.site;
  const NodeSet offered = nodes_on_offer(workload, scenario.policy == "slurm", at);
  struct Held {
    double cpus = 0;
    double gpus = 0;
  };
  Column<NodeId, Held> held(site.nodes.size());
  std::uint32_t unnamed = 0;
  const auto take = [&](const Run& run) {
    unnamed += workload.jobs.nodes[run.job];
    const double nodes = node_count(run.nodes);
    const auto gpus = static_cast<double>(
        gpus_asked_for(site.requests[workload.jobs.request[run.job]], site.tres));
    for_each_node(run.nodes, [&](NodeId node) {
      held[node].cpus += static_cast<double>(known_value(run.grant).cpus) / nodes;
      held[node].gpus += gpus / nodes;
    });
  };
  if (loop != nullptr) loop->for_each_running(take);
  if (policy_kind(scenario.policy).only_counts_nodes) {
    const std::uint32_t idle = offered.count() - std::min(offered.count(), unnamed);
    rooms.push_back({at, std::nullopt, idle, std::uint64_t{idle} * site.nodes.kinds.front().cpus});
    return;
  }
  for (std::uint32_t i = 0; i < site.partitions.size(); ++i) {
    Room& room = rooms.emplace_back(Room{at, PartitionId{i}});
    if (site.partitions[PartitionId{i}].state != PartitionState::kUp) continue;
    for_each_node(site.partitions[PartitionId{i}].nodes, [&](NodeId node) {
      if (!offered.contains(node)) return;
      const NodeKind& kind = site.nodes.kind_of(node);
      const std::uint64_t cpus = whole_rest(kind.cpus, held[node].cpus);
      room.idle_nodes += held[node].cpus == 0 ? 1 : 0;
      room.cpus += cpus;
      // A GPU is of no use without a CPU.
      if (cpus > 0) room.gpus += whole_rest(gpus_among(kind.gres, site.tres), held[node].gpus);
    });
  }
}

}  // namespace fairwarp::forecast
