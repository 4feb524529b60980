#include "scheduler/slurm/site/node_keys.hpp"

#include <algorithm>
#include <ranges>

namespace fairwarp::slurm {

std::optional<NodeId> NodeKeys::find(NodeKey key) const {
  const NodeRun run = run_in({key, key});
  return run.count == 0 ? std::nullopt : std::optional(run.first);
}

NodeRun NodeKeys::run_in(KeyRange range) const {
  const auto first = std::ranges::lower_bound(keys_, range.first);
  // Keys are distinct, so the range holds no more of them than it is wide.
  const auto most = std::min<std::uint64_t>(range.last - range.first, keys_.size()) + 1;
  const auto rest = std::span(first, keys_.end());
  const auto near = rest.first(std::min<std::size_t>(most, rest.size()));
  return {id_at<NodeId>(first - keys_.begin()),
          static_cast<std::uint32_t>(std::ranges::upper_bound(near, range.last) - near.begin())};
}

NodeList NodeKeys::nodes_in(std::span<const KeyRange> ranges) const {
  NodeList runs;
  for (const KeyRange range : ranges) {
    if (const NodeRun run = run_in(range); run.count > 0) runs.push_back(run);
  }
  std::ranges::sort(runs);
  std::size_t kept = 0;
  for (const NodeRun run : runs) {
    if (kept == 0 || runs[kept - 1].end_index() < run.begin_index()) {
      runs[kept++] = run;
    } else {
      NodeRun& last = runs[kept - 1];
      last.count = std::max(last.count, run.end_index() - last.begin_index());
    }
  }
  runs.resize(kept);
  return runs;
}

KeyRanges NodeKeys::ranges_of(std::span<const NodeRun> nodes) const {
  KeyRanges ranges;
  for (const NodeRun run : nodes) {
    for (auto rest = std::span(keys_).subspan(run.begin_index(), run.count); !rest.empty();) {
      // Keys ascend, so the ones that follow the first without a gap are a prefix.
      const auto follows = [&](std::size_t i) { return rest[i] - rest[0] == i; };
      const auto places = std::views::iota(std::size_t{0}, rest.size());
      const auto count =
          static_cast<std::size_t>(std::ranges::partition_point(places, follows) - places.begin());
      ranges.push_back({rest[0], rest[count - 1]});
      rest = rest.subspan(count);
    }
  }
  return ranges;
}

}  // namespace fairwarp::slurm
