#include "scheduler/slots/slot_needs.hpp"

#include <algorithm>
#include <utility>

#include "host/site/features.hpp"

namespace fairwarp {
namespace {

bool has_devices_for(const Request& request, const NodeKind& kind, const TresCatalog& catalog) {
  const auto present = [&](TresId wanted) {
    std::uint64_t count = 0;
    for (const auto& [tres, each] : kind.gres) {
      if (tres == wanted || catalog.untyped(tres) == wanted) count += each;
    }
    return count;
  };
  const auto has_all = [&](const auto& asked) { return present(asked.tres) >= asked.value; };
  const auto has_some = [&](const auto& asked) { return present(asked.tres) > 0; };
  return std::ranges::all_of(request.gres_per_node, has_all) &&
         std::ranges::all_of(request.gres_per_task, has_all) &&
         std::ranges::all_of(request.gres_per_job, has_some);
}

/// A kind with no memory is that of a machine that does not count it.
bool has_memory_for(const Request& request, const NodeKind& kind) {
  return kind.memory <= 1 || request.memory.mib <= kind.memory;
}

}  // namespace

SlotNeedsTable::SlotNeedsTable(const Site& site, bool gives_whole_nodes)
    : site_(site), gives_whole_nodes_(gives_whole_nodes), needs_(site.requests.size()) {}

const SlotNeeds& SlotNeedsTable::operator[](RequestId id) const {
  if (index(id) >= needs_.size()) needs_.resize(site_.requests.size());
  std::unique_ptr<SlotNeeds>& known = needs_[id];
  if (known) return *known;
  const Request& request = site_.requests[id];
  known = std::make_unique<SlotNeeds>();
  SlotNeeds& needs = *known;
  needs.partition = request.partitions.front();
  needs.pool = &pool_of(request);
  needs.min_nodes = std::max(request.min_nodes, 1U);
  needs.slots = std::max(request.cpus, needs.min_nodes);
  needs.least_per_node = (needs.slots - 1) / std::max(request.max_nodes, needs.min_nodes) + 1;
  if (request.max_nodes == request.min_nodes) {
    needs.most_per_node = needs.least_per_node;
  } else if (request.tasks_per_node > 0) {
    needs.most_per_node =
        std::max(request.tasks_per_node * request.cpus_per_task, needs.least_per_node);
  }
  needs.is_exclusive =
      gives_whole_nodes_ || request.is_exclusive || site_.partitions[needs.partition].is_exclusive;
  return needs;
}

const NodePool& SlotNeedsTable::pool_of(const Request& request) const {
  const Nodes& nodes = site_.nodes;
  Column<KindId, bool> suits;
  for (const NodeKind& kind : nodes.kinds) {
    suits.push_back(meets_constraint(request.features, kind.features) &&
                    has_devices_for(request, kind, site_.tres) && has_memory_for(request, kind));
  }
  NodeSet pool = NodeSet::of(nodes.size(), site_.partitions[request.partitions.front()].nodes);
  if (std::ranges::count(suits, false) > 0) {
    NodeSet(pool).for_each([&](NodeId node) {
      if (!suits[nodes.kind[node]]) pool.erase(node);
    });
  }
  pool.erase(request.excluded_nodes);
  if (node_count(request.required_nodes) >= std::max(request.min_nodes, 1U)) {
    pool &= NodeSet::of(nodes.size(), request.required_nodes);
  }
  NodeList runs;
  pool.list_runs(runs);
  const auto next = id_at<MaskId>(pools_.size());
  return pools_.try_emplace(std::move(runs), NodePool{next, std::move(pool)}).first->second;
}

}  // namespace fairwarp
