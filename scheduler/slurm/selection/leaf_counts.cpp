#include "scheduler/slurm/selection/leaf_counts.hpp"

#include <algorithm>
#include <bit>

namespace fairwarp::slurm {

LeafCounts::LeafCounts(const Layout& layout, const Topology& topology)
    : layout_(layout), below_top_(NodeSet::none(layout.nodes())) {
  const Switch& top = *std::ranges::max_element(topology.switches, {}, &Switch::level);
  std::uint64_t on_leaves = 0;
  for (const Switch& each : topology.switches) {
    if (&each != &top && each.parents.empty()) return;
    if (each.level > 0) continue;
    for_each_node(each.nodes, [&](NodeId node) {
      const Part part{0, index(node) / NodeSet::kWordBits,
                      static_cast<std::uint32_t>(leaves_.size())};
      if (parts_.empty() || parts_.back().word != part.word || parts_.back().leaf != part.leaf)
        parts_.push_back(part);
      parts_.back().nodes |= std::uint64_t{1} << index(node) % NodeSet::kWordBits;
    });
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

void LeafCounts::count(const NodeSet& nodes, std::vector<std::uint32_t>& by_leaf) const {
  by_leaf.assign(leaves_.size(), 0);
  const std::span<const std::uint64_t> words = nodes.words();
  for (const Part& part : parts_)
    by_leaf[part.leaf] += std::popcount(words[part.word] & part.nodes);
}

bool LeafCounts::choose(const NodeSet& offering, std::uint32_t nodes, NodeList& chosen) {
  count(offering, offering_);
  const auto take = [&](std::size_t leaf) {
    offering_[leaf] = 0;
    for_each_node(*leaves_[leaf], [&](NodeId node) {
      if (nodes == 0 || !offering.contains(node)) return;
      append(chosen, node);
      --nodes;
    });
  };
  if (!chosen.empty()) {
    if (!has_two_levels_) return false;
    count(NodeSet::of(layout_.nodes(), chosen), taken_);
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      if (taken_[leaf] > 0 && offering_[leaf] > 0) take(leaf);
    }
  }
  // Few leaves have anything on offer. A key is a count and then a leaf, so the first wins a tie.
  keys_.resize(leaves_.size());
  std::size_t kept = 0;
  for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    keys_[kept] = std::uint64_t{offering_[leaf]} << 32 | leaf;
    kept += offering_[leaf] > 0 ? 1 : 0;
  }
  keys_.resize(kept);
  while (nodes > 0) {
    // A leaf with too few wraps round to a huge surplus.
    const std::uint64_t wanted = std::uint64_t{nodes} << 32;
    auto best =
        std::ranges::min_element(keys_, {}, [&](std::uint64_t key) { return key - wanted; });
    if (*best < wanted) {
      if (!has_two_levels_) return false;
      best = std::ranges::max_element(keys_, {}, [](std::uint64_t key) { return key >> 32; });
    }
    take(static_cast<std::uint32_t>(*best));
    keys_.erase(best);
  }
  return true;
}

}  // namespace fairwarp::slurm
