#include "scheduler/slurm/selection/leaf_counts.hpp"

#include <algorithm>

namespace fairwarp::slurm {

LeafCounts::LeafCounts(const Layout& layout, const Topology& topology)
    : layout_(layout), below_top_(NodeSet::none(layout.nodes())) {
  const Switch& top = *std::ranges::max_element(topology.switches, {}, &Switch::level);
  std::uint64_t on_leaves = 0;
  for (const Switch& each : topology.switches) {
    if (&each != &top && each.parents.empty()) return;
    if (each.level > 0) continue;
    leaves_.push_back(&each.nodes);
    on_leaves += node_count(each.nodes);
  }
  if (on_leaves == node_count(top.nodes)) below_top_.insert(top.nodes);
  has_two_levels_ = top.level == 1;
}

bool LeafCounts::decide_for(const Needs& needs) const {
  const NodeSet& members = layout_.members(needs.partition);
  return !layout_.config().cons_res && !layout_.config().dragonfly &&
         below_top_.count_in(members) == members.count();
}

bool LeafCounts::choose(const NodeSet& offering, std::uint32_t nodes,
                        std::vector<NodeRun>& chosen) {
  if (offering.count() < nodes) return false;
  counted_.clear();
  for (const NodeList* const leaf : leaves_) {
    std::uint32_t count = 0;
    for (const NodeRun run : *leaf) count += offering.count_in(run);
    if (count > 0) counted_.push_back({leaf, count});
  }

  chosen.clear();
  while (nodes > 0) {
    // Those with too few wrap round to a huge surplus.
    auto best = std::ranges::min_element(counted_, {},
                                         [&](const Leaf& leaf) { return leaf.offering - nodes; });
    if (best->offering < nodes) {
      if (!has_two_levels_) return false;
      best = std::ranges::max_element(counted_, {}, &Leaf::offering);
    }
    for_each_node(*best->nodes, [&](NodeId node) {
      if (nodes == 0 || !offering.contains(node)) return;
      append(chosen, node);
      --nodes;
    });
    counted_.erase(best);
  }
  return true;
}

}  // namespace fairwarp::slurm
