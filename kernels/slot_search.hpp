#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/node_set.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

/// The mask that every slot search starts with.
inline constexpr MaskId kAllNodes{0};

struct SlotRequest {
  /// At least 1.
  std::uint32_t nodes = 1;
  /// The nodes that the job may use.
  MaskId mask = kAllNodes;
  /// At least 1 s.
  Duration duration{1};
  Instant not_before{};
};

/// Nodes that a running job holds from the start of the window.
struct BusyRun {
  NodeRun nodes;
  Instant until;
};

/// The answers to a batch of requests, in their order.
struct SlotPlan {
  /// kNever where there is no slot.
  std::vector<Instant> starts;
  /// Request i holds runs [run_begin[i], run_begin[i + 1]), which form a NodeList.
  std::vector<std::size_t> run_begin{0};
  NodeList runs;

  std::span<const NodeRun> nodes(std::size_t request) const {
    return std::span(runs).subspan(run_begin[request], run_begin[request + 1] - run_begin[request]);
  }

  void clear() {
    starts.clear();
    run_begin.resize(1);
    runs.clear();
  }

  /// Adds the next answer, whose nodes are the runs appended since the last one.
  void close_answer(Instant start) {
    starts.push_back(start);
    run_begin.push_back(runs.size());
  }

  bool operator==(const SlotPlan&) const = default;
};

/// Pass 5: a map of which nodes are free when, and the search for backfill slots in it.
///
/// A request's *slot* is the earliest t in the window, not before `not_before`, at which at least
/// `nodes` nodes of its mask are each free throughout [t, t + duration). The map knows nothing
/// outside its window: intervals are cut to it, so a slot may reach past the end. Times are exact;
/// a caller that wants a grid rounds what it passes in.
///
/// With node 0 busy until 60, node 1 reserved over [100, 200) and node 2 free, two nodes for 100 s
/// have their slot at 0, on nodes 1 and 2. For 101 s it is at 60, on nodes 0 and 2.
///
/// Call reset() first. One thread calls at a time, and a call that gives answers waits for them.
class SlotSearch {
 public:
  SlotSearch() = default;
  SlotSearch(const SlotSearch&) = delete;
  SlotSearch& operator=(const SlotSearch&) = delete;
  virtual ~SlotSearch() = default;

  /// Registers a set of eligible nodes under the next id. Masks outlive reset().
  virtual MaskId add_mask(const NodeSet& eligible) = 0;

  /// Starts a map in which all is free but `busy`, whose runs are disjoint and in any order. The
  /// window is not empty, and may end at kNever.
  virtual void reset(Interval window, std::span<const BusyRun> busy) = 0;
  /// Moves the window's beginning forward to `now`, which is inside it.
  virtual void advance(Instant now) = 0;

  /// Marks a NodeList as taken during an interval, whether or not it was free.
  virtual void reserve(std::span<const NodeRun> nodes, Interval during) = 0;
  /// Marks a NodeList as free during an interval, whether or not it was taken.
  virtual void release(std::span<const NodeRun> nodes, Interval during) = 0;

  /// Finds each request's slot on its own, or kNever, and leaves the map as it is.
  virtual void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) = 0;
  /// Takes the requests in order. Each reserves the lowest-numbered nodes that are free for its
  /// slot, and so sees the reservations of those before it. Replaces the contents of `plan`.
  virtual void plan(std::span<const SlotRequest> requests, SlotPlan& plan) = 0;
};

}  // namespace fairwarp
