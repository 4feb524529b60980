#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/slots/gap_list.hpp"
#include "kernels/slot_search.hpp"

namespace fairwarp::cpu {

/// The arguments of many calls of SlotSearch::reserve().
struct Reservations {
  struct Call {
    Interval during;
    std::size_t first_run;
    std::size_t runs;
  };

  void add(std::span<const NodeRun> nodes, Interval during) {
    calls.push_back({during, runs.size(), nodes.size()});
    runs.insert(runs.end(), nodes.begin(), nodes.end());
  }
  void clear() {
    calls.clear();
    runs.clear();
  }
  std::span<const NodeRun> nodes(const Call& call) const {
    return std::span(runs).subspan(call.first_run, call.runs);
  }

  std::vector<Call> calls;
  NodeList runs;
};

/// Which nodes are free when, as gaps. Its size and the cost of an edit follow the number of jobs
/// and how scattered they are, not the number of nodes. The calls are those of SlotSearch.
///
/// Every gap that has begun is filed under the time of the last reset, and every gap that reaches
/// the end of the window lasts until kOpenEnd. So gaps that differ only outside the window join,
/// and an advance moves only those that begin or end on its way.
class FreeMap {
 public:
  explicit FreeMap(std::uint32_t nodes);

  Interval window() const { return window_; }
  const GapList& gaps() const { return gaps_; }

  void reset(Interval window, std::span<const BusyRun> busy);
  void advance(Instant now);
  void reserve(std::span<const NodeRun> nodes, Interval during);
  /// As reserve() for each, on a map that has had no other edit. It may reorder them.
  void reserve_after_reset(Reservations& reservations);
  void release(std::span<const NodeRun> nodes, Interval during);

  /// Reserves an interval in `parts`, which are gaps that overlap it, each cut to some of its
  /// nodes. It spares reserve() the search for them.
  void take(std::span<const Gap> parts, Interval during);

 private:
  /// An interval in the times that gaps are filed under. It is empty if it misses the window.
  Interval as_filed(Interval during) const;
  /// Adds the idle nodes to `parts_`.
  void list_idle(std::span<const BusyRun> busy);
  /// Adds to `parts_` the gaps on those nodes that begin at `free_from_` and end at `until`.
  void close_gaps(NodeRun nodes, Instant until);
  /// Fills `parts_` with the gaps that overlap an interval, cut to `nodes`.
  void find_parts(std::span<const NodeRun> nodes, Interval during);
  /// The same, if each node is free throughout the interval, and returns whether that is so.
  bool find_covering_parts(std::span<const NodeRun> nodes, Interval during);
  /// Adds to `parts_` what a gap has of `nodes`, and returns how many nodes that is.
  std::uint32_t add_parts(const Gap& gap, std::span<const NodeRun> nodes);

  std::uint32_t nodes_;
  Instant origin_;
  Interval window_;
  GapList gaps_;

  // Scratch.
  std::vector<Gap> parts_;
  std::vector<Gap> earlier_;
  std::vector<Gap> later_;
  /// By node: the end of all that is reserved so far.
  std::vector<Instant> free_from_;
  /// A bit for each boundary between nodes, all 0 between calls.
  std::vector<std::uint64_t> edges_;
};

}  // namespace fairwarp::cpu
