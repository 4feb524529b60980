#include "scheduler/slurm/selection/leaf_counts.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fairwarp::slurm {

LeafCounts::LeafCounts(const Layout& layout, const Topology& topology)
    : layout_(layout),
      below_top_(NodeSet::none(layout.nodes())),
      parts_(below_top_.words().size()) {
  const Switch& top = *std::ranges::max_element(topology.switches, {}, &Switch::level);
  std::uint64_t on_leaves = 0;
  for (const Switch& each : topology.switches) {
    if (&each != &top && each.parents.empty()) return;
    if (each.level > 0) continue;
    for_each_node(each.nodes, [&](NodeId node) {
      std::vector<Part>& parts = parts_[index(node) / NodeSet::kWordBits];
      const auto leaf = static_cast<std::uint32_t>(leaves_.size());
      if (parts.empty() || parts.back().leaf != leaf) parts.push_back({0, leaf});
      parts.back().nodes |= std::uint64_t{1} << index(node) % NodeSet::kWordBits;
    });
    leaves_.push_back(&each.nodes);
    on_leaves += node_count(each.nodes);
  }
  if (on_leaves == node_count(top.nodes)) below_top_.insert(top.nodes);
  has_two_levels_ = top.level == 1;
  counts_.resize(leaves_.size());
}

bool LeafCounts::decide_for(const Needs& needs) const {
  const NodeSet& members = layout_.members(needs.partition);
  return !layout_.config().cons_res && !layout_.config().dragonfly &&
         below_top_.count_in(members) == members.count();
}

/// Calls visit(leaf, count) for the parts of the words that have any of the nodes.
template <class Visit>
void LeafCounts::for_each_part(const NodeSet& nodes, Visit visit) const {
  const std::span<const std::uint64_t> words = nodes.words();
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (words[word] == 0) continue;
    for (const Part& part : parts_[word]) visit(part.leaf, std::popcount(words[word] & part.nodes));
  }
}

/// Few leaves have anything on offer, so it lists those in `keys_` and sorts no others.
void LeafCounts::count(const NodeSet& offering) {
  keys_.resize(leaves_.size() + 1);
  std::size_t listed = 0;
  for_each_part(offering, [&](std::uint32_t leaf, std::uint32_t nodes) {
    keys_[listed] = leaf;
    listed += ((counts_[leaf] == 0) & (nodes > 0)) ? 1 : 0;
    counts_[leaf] += nodes;
  });
  keys_.resize(listed);
  for (std::uint64_t& key : keys_) key |= std::uint64_t{std::exchange(counts_[key], 0)} << 32;
}

bool LeafCounts::choose(const NodeSet& offering, std::uint32_t nodes, NodeList& chosen) {
  count(offering);
  const auto leaf_of = [](std::uint64_t key) { return static_cast<std::uint32_t>(key); };
  const auto take = [&](std::uint64_t key) {
    for (const NodeRun run : *leaves_[leaf_of(key)]) {
      for (std::uint32_t i = run.begin_index(); i < run.end_index() && nodes > 0; ++i) {
        if (!offering.contains(NodeId{i})) continue;
        append(chosen, NodeId{i});
        --nodes;
      }
    }
  };
  if (!chosen.empty()) {
    if (!has_two_levels_) return false;
    // The leaves that already have chosen nodes go first, in their order.
    for_each_part(NodeSet::of(layout_.nodes(), chosen),
                  [&](std::uint32_t leaf, std::uint32_t taken) { counts_[leaf] += taken; });
    const auto begun = std::ranges::partition(
        keys_, [&](std::uint64_t key) { return counts_[leaf_of(key)] == 0; });
    std::ranges::fill(counts_, 0);
    std::ranges::sort(begun, {}, leaf_of);
    std::ranges::for_each(begun, take);
    keys_.erase(begun.begin(), begun.end());
  }
  // The first leaf wins a tie.
  while (nodes > 0) {
    // A leaf with too few wraps round to a huge surplus.
    const std::uint64_t wanted = std::uint64_t{nodes} << 32;
    auto best =
        std::ranges::min_element(keys_, {}, [&](std::uint64_t key) { return key - wanted; });
    if (*best < wanted) {
      if (!has_two_levels_) return false;
      best = std::ranges::max_element(keys_, {}, [](std::uint64_t key) { return key ^ ~0U; });
    }
    take(*best);
    keys_.erase(best);
  }
  return true;
}

}  // namespace fairwarp::slurm
