#include "scheduler/slots/slot_needs.hpp"

#include <algorithm>
#include <utility>

#include "host/site/suited_kinds.hpp"

namespace fairwarp {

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
  const Column<KindId, bool> suits = suited_kinds(request, site_);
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
