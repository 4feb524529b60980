// Best fit takes runs from the largest down. It never sorts them: a selection that is weighted by
// their sizes finds the first one that is not taken whole, and one more pass takes those before it.

#include "kernels/run_fit.hpp"

#include <array>
#include <cassert>
#include <utility>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slots/run_fit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using RunTag = hn::CappedTag<std::uint32_t, RunColumns::kPadding>;
using RunLanes = hn::Vec<RunTag>;
using RunMask = hn::Mask<RunTag>;

/// The columns as plain pointers, which a vector store does not make the compiler read again.
struct RunView {
  /// The places past the last run become vacant.
  explicit RunView(RunColumns& runs)
      : firsts(runs.firsts.data()), counts(runs.counts.data()), size(runs.size) {
    pad();
  }

  void pad() const { hn::StoreU(hn::Zero(RunTag{}), RunTag{}, counts + size); }
  NodeRun at(std::size_t place) const { return {NodeId{firsts[place]}, counts[place]}; }
  void append(RunLanes some_firsts, RunLanes some_counts, RunMask mask) {
    const RunTag tag;
    hn::StoreU(hn::Compress(some_firsts, mask), tag, firsts + size);
    hn::StoreU(hn::Compress(some_counts, mask), tag, counts + size);
    size += hn::CountTrue(tag, mask);
  }

  std::uint32_t* firsts;
  std::uint32_t* counts;
  std::size_t size;
};

/// Which runs are taken before `other`. A vacant place is before none.
HWY_INLINE RunMask are_before(RunLanes firsts, RunLanes counts, NodeRun other) {
  const RunTag tag;
  const RunLanes size = hn::Set(tag, other.count);
  const RunMask is_lower = hn::Lt(firsts, hn::Set(tag, other.begin_index()));
  return hn::Or(hn::Gt(counts, size), hn::And(hn::Eq(counts, size), is_lower));
}

HWY_INLINE RunMask are_after(RunLanes firsts, RunLanes counts, NodeRun other) {
  const RunTag tag;
  const NodeRun next{NodeId{other.begin_index() + 1}, other.count};
  return hn::AndNot(are_before(firsts, counts, next), hn::Gt(counts, hn::Zero(tag)));
}

/// Returns the first nodes of the smallest run that has so many, or no nodes.
HWY_INLINE NodeRun tightest_run(RunView runs, std::uint32_t nodes) {
  const RunTag tag;
  const RunLanes most = hn::Set(tag, ~0U);
  // A run that is too small wraps round to a huge surplus.
  RunLanes surplus = most;
  for (std::size_t i = 0; i < runs.size; i += hn::Lanes(tag))
    surplus = hn::Min(surplus, hn::Sub(hn::LoadU(tag, runs.counts + i), hn::Set(tag, nodes)));
  surplus = hn::MinOfLanes(tag, surplus);
  if (hn::GetLane(surplus) >> 31 != 0) return {};

  const RunLanes size = hn::Add(surplus, hn::Set(tag, nodes));
  RunLanes lowest = most;
  for (std::size_t i = 0; i < runs.size; i += hn::Lanes(tag)) {
    const RunMask fits = hn::Eq(hn::LoadU(tag, runs.counts + i), size);
    lowest = hn::Min(lowest, hn::IfThenElse(fits, hn::LoadU(tag, runs.firsts + i), most));
  }
  return {NodeId{hn::GetLane(hn::MinOfLanes(tag, lowest))}, nodes};
}

/// find_border() for a few runs: each adds up those that are before it.
HWY_INLINE NodeRun find_border_of_few(RunView runs, std::uint32_t& nodes) {
  const RunTag tag;
  const RunLanes wanted = hn::Set(tag, nodes);
  for (std::size_t i = 0;; i += hn::Lanes(tag)) {
    assert(i < runs.size);
    const RunLanes firsts = hn::LoadU(tag, runs.firsts + i);
    const RunLanes counts = hn::LoadU(tag, runs.counts + i);
    RunLanes before = hn::Zero(tag);
    for (std::size_t other = 0; other < runs.size; ++other) {
      before = hn::Add(before, hn::IfThenElseZero(are_after(firsts, counts, runs.at(other)),
                                                  hn::Set(tag, runs.counts[other])));
    }
    const RunMask is_border =
        hn::AndNot(hn::Lt(hn::Add(before, counts), wanted), hn::Lt(before, wanted));
    if (const std::intptr_t lane = hn::FindFirstTrue(tag, is_border); lane >= 0) {
      std::array<std::uint32_t, RunColumns::kPadding> lanes{};
      hn::StoreU(before, tag, lanes.data());
      nodes -= lanes[lane];
      return runs.at(i + lane);
    }
  }
}

/// Returns the first run with which there are enough, and takes those before it from `nodes`. No
/// place is vacant. It overwrites the runs.
HWY_INLINE NodeRun find_border(RunView runs, std::uint32_t& nodes) {
  const RunTag tag;
  while (runs.size > RunColumns::kPadding) {
    const NodeRun pivot = runs.at(runs.size / 2);
    RunLanes sum = hn::Zero(tag);
    for (std::size_t i = 0; i < runs.size; i += hn::Lanes(tag)) {
      const RunLanes counts = hn::LoadU(tag, runs.counts + i);
      const RunMask is_before = are_before(hn::LoadU(tag, runs.firsts + i), counts, pivot);
      sum = hn::Add(sum, hn::IfThenElseZero(is_before, counts));
    }
    const std::uint32_t before = hn::GetLane(hn::SumOfLanes(tag, sum));
    const bool is_earlier = before >= nodes;
    if (!is_earlier) {
      nodes -= before;
      if (pivot.count >= nodes) return pivot;
      nodes -= pivot.count;
    }
    for (std::size_t i = 0, size = std::exchange(runs.size, 0); i < size; i += hn::Lanes(tag)) {
      const RunLanes firsts = hn::LoadU(tag, runs.firsts + i);
      const RunLanes counts = hn::LoadU(tag, runs.counts + i);
      runs.append(
          firsts, counts,
          is_earlier ? are_before(firsts, counts, pivot) : are_after(firsts, counts, pivot));
    }
    runs.pad();
  }
  return find_border_of_few(runs, nodes);
}

HWY_INLINE RunView emptied(RunColumns& runs, std::size_t places) {
  runs.reserve(places);
  runs.size = 0;
  return RunView(runs);
}

void list_nonempty_runs(RunColumns& runs, RunColumns& kept) {
  const RunTag tag;
  const RunView from(runs);
  RunView to = emptied(kept, from.size);
  for (std::size_t i = 0; i < from.size; i += hn::Lanes(tag)) {
    const RunLanes counts = hn::LoadU(tag, from.counts + i);
    to.append(hn::LoadU(tag, from.firsts + i), counts, hn::Gt(counts, hn::Zero(tag)));
  }
  kept.size = to.size;
}

NodeRun take_best_fit_runs(RunColumns& runs, std::uint32_t nodes, RunColumns& whole) {
  const RunTag tag;
  const RunView from(runs);
  whole.size = 0;
  if (const NodeRun one = tightest_run(from, nodes); one.count > 0) return one;

  list_nonempty_runs(runs, whole);
  const NodeRun border = find_border(RunView(whole), nodes);
  RunView to = emptied(whole, from.size);
  for (std::size_t i = 0; i < from.size; i += hn::Lanes(tag)) {
    const RunLanes firsts = hn::LoadU(tag, from.firsts + i);
    const RunLanes counts = hn::LoadU(tag, from.counts + i);
    const RunMask is_taken = are_before(firsts, counts, border);
    to.append(firsts, counts, is_taken);
    hn::StoreU(hn::IfThenZeroElse(is_taken, counts), tag, from.counts + i);
  }
  whole.size = to.size;
  return tightest_run(from, nodes);
}

}  // namespace fairwarp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp {

HWY_EXPORT(list_nonempty_runs);
HWY_EXPORT(take_best_fit_runs);

void list_nonempty(RunColumns& runs, RunColumns& kept) {
  HWY_DYNAMIC_DISPATCH(list_nonempty_runs)(runs, kept);
}

NodeRun take_best_fit(RunColumns& runs, std::uint32_t nodes, RunColumns& whole) {
  return HWY_DYNAMIC_DISPATCH(take_best_fit_runs)(runs, nodes, whole);
}

}  // namespace fairwarp
#endif
