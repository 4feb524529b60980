#include "kernels/core/node_set.hpp"

#include <functional>

namespace fairwarp {

void normalize(NodeList& runs) {
  std::ranges::sort(runs, {}, &NodeRun::first);
  std::size_t kept = 0;
  for (const NodeRun run : runs) {
    if (kept > 0 && runs[kept - 1].end_index() == run.begin_index()) {
      runs[kept - 1].count += run.count;
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
}

std::uint32_t node_count(std::span<const NodeRun> runs) {
  std::uint32_t total = 0;
  for (const NodeRun run : runs) total += run.count;
  return total;
}

NodeSet NodeSet::none(std::uint32_t cluster_nodes) {
  NodeSet set;
  set.cluster_nodes_ = cluster_nodes;
  set.words_.resize((cluster_nodes + kWordBits - 1) / kWordBits);
  return set;
}

NodeSet NodeSet::all(std::uint32_t cluster_nodes) {
  NodeSet set = none(cluster_nodes);
  set.fill();
  return set;
}

NodeSet NodeSet::of(std::uint32_t cluster_nodes, std::span<const NodeRun> runs) {
  NodeSet set = none(cluster_nodes);
  set.insert(runs);
  return set;
}

std::uint32_t NodeSet::count() const {
  std::uint32_t total = 0;
  for (const std::uint64_t word : words_) total += std::popcount(word);
  return total;
}

std::uint32_t NodeSet::count_in(std::span<const NodeRun> runs) const {
  std::uint32_t total = 0;
  for (const NodeRun run : runs) total += count_in(run);
  return total;
}

std::uint32_t NodeSet::count_in(const NodeSet& other) const {
  assert(cluster_nodes_ == other.cluster_nodes_);
  std::uint32_t total = 0;
  for (std::size_t i = 0; i < words_.size(); ++i)
    total += std::popcount(words_[i] & other.words_[i]);
  return total;
}

void NodeSet::clear() {
  std::ranges::fill(words_, 0);
}

void NodeSet::fill() {
  std::ranges::fill(words_, ~std::uint64_t{0});
  if (cluster_nodes_ % kWordBits != 0) words_.back() >>= kWordBits - cluster_nodes_ % kWordBits;
}

NodeSet& NodeSet::operator&=(const NodeSet& other) {
  assert(cluster_nodes_ == other.cluster_nodes_);
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and{});
  return *this;
}

NodeSet& NodeSet::operator|=(const NodeSet& other) {
  assert(cluster_nodes_ == other.cluster_nodes_);
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or{});
  return *this;
}

NodeSet& NodeSet::operator-=(const NodeSet& other) {
  assert(cluster_nodes_ == other.cluster_nodes_);
  std::ranges::transform(words_, other.words_, words_.begin(),
                         [](std::uint64_t ours, std::uint64_t theirs) { return ours & ~theirs; });
  return *this;
}

void NodeSet::list_runs(NodeList& runs) const {
  runs.clear();
  // All ones inside a run, and 0 outside.
  std::uint64_t fill = 0;
  std::uint32_t first = 0;
  const auto is_uneven = [&](std::uint64_t word) { return word != fill; };
  for (auto word = std::ranges::find_if(words_, is_uneven); word != words_.end();
       word = std::find_if(word + 1, words_.end(), is_uneven)) {
    const auto base = static_cast<std::uint32_t>((word - words_.begin()) * kWordBits);
    // A set bit marks a node that differs from the one before it.
    for (std::uint64_t edges = *word ^ (*word << 1 | (fill & 1)); edges != 0; edges &= edges - 1) {
      const std::uint32_t node = base + std::countr_zero(edges);
      if (fill != 0) runs.push_back({NodeId{first}, node - first});
      first = node;
      fill = ~fill;
    }
  }
  if (fill != 0) runs.push_back({NodeId{first}, cluster_nodes_ - first});
}

NodeList NodeSet::lowest(std::uint32_t count) const {
  NodeList runs;
  list_runs(runs);
  for (NodeRun& run : runs) {
    run.count = std::min(run.count, count);
    count -= run.count;
  }
  std::erase_if(runs, [](NodeRun run) { return run.count == 0; });
  return runs;
}

}  // namespace fairwarp
