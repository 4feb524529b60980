#include "scheduler/slurm/selection/equal_nodes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

namespace fairwarp::slurm {
namespace {

/// Sizes in classes that keep their order: each small one by itself, and then powers of two.
constexpr std::uint32_t kExactSizes = 8;
constexpr std::size_t kSizeClasses = kExactSizes + 32;

std::uint32_t size_class(NodeRun run) {
  return std::min(run.count, kExactSizes + std::bit_width(run.count / kExactSizes));
}

/// Returns the least surplus in the high half, and that run's first node in the low half. A run
/// that is too small wraps round to a huge surplus.
std::uint64_t tightest_fit(std::span<const NodeRun> runs, std::uint32_t count) {
  std::uint64_t best = ~std::uint64_t{0};
  for (const NodeRun run : runs) {
    best = std::min(best, std::uint64_t{run.count - count} << 32 | index(run.first));
  }
  return best;
}

}  // namespace

EqualNodes::Fit EqualNodes::fit(std::span<const NodeRun> runs, std::uint32_t count) {
  assert(node_count(runs) >= count);
  const std::uint64_t best = tightest_fit(runs, count);
  if (const bool is_too_small = best >> 63 != 0; is_too_small) return take_largest(runs, count);
  return {{}, {NodeId{static_cast<std::uint32_t>(best)}, count}, runs};
}

NodeList EqualNodes::choose(std::span<const NodeRun> runs, std::uint32_t count) {
  const Fit found = fit(runs, count);
  NodeList nodes{found.last};
  nodes.insert(nodes.end(), found.whole.begin(), found.whole.end());
  normalize(nodes);
  return nodes;
}

/// Takes the largest runs until one of the rest is enough. Only the class of sizes in which that
/// happens is put in order.
EqualNodes::Fit EqualNodes::take_largest(std::span<const NodeRun> runs, std::uint32_t count) {
  std::array<std::uint32_t, kSizeClasses> nodes_in{};
  std::uint32_t border = 0;
  for (const NodeRun run : runs) {
    nodes_in[size_class(run)] += run.count;
    border = std::max(border, size_class(run));
  }
  while (nodes_in[border] < count) count -= nodes_in[border--];

  if (chosen_.size() < runs.size()) {
    chosen_.resize(2 * runs.size());
    rest_.resize(2 * runs.size());
    border_.resize(2 * runs.size());
  }
  std::size_t chosen = 0;
  std::size_t rest = 0;
  std::size_t on_border = 0;
  for (const NodeRun run : runs) {
    const std::uint32_t own = size_class(run);
    chosen_[chosen] = rest_[rest] = run;
    border_[on_border] = std::uint64_t{~run.count} << 32 | index(run.first);
    chosen += own > border ? 1 : 0;
    rest += own < border ? 1 : 0;
    on_border += own == border ? 1 : 0;
  }

  const std::span<std::uint64_t> keys = std::span(border_).first(on_border);
  assert(border > 0);
  if (border <= kExactSizes) {
    std::ranges::nth_element(keys, keys.begin() + (count - 1) / border);
  } else {
    std::ranges::sort(keys);
  }
  bool is_taken = true;
  for (const std::uint64_t key : keys) {
    const NodeRun run{NodeId{static_cast<std::uint32_t>(key)},
                      ~static_cast<std::uint32_t>(key >> 32)};
    is_taken &= run.count < count;
    (is_taken ? chosen_[chosen++] : rest_[rest++]) = run;
    count -= is_taken ? run.count : 0;
  }
  const std::span<const NodeRun> others = std::span(rest_).first(rest);
  return {std::span(chosen_).first(chosen),
          {NodeId{static_cast<std::uint32_t>(tightest_fit(others, count))}, count},
          others};
}

}  // namespace fairwarp::slurm
