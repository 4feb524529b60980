#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/node_set.hpp"
#include "kernels/ready_time.hpp"

namespace fairwarp {

/// Of a new promise's nodes, how many come straight from another or go straight to one.
struct Handovers {
  std::uint32_t at_begin = 0;
  std::uint32_t at_end = 0;

  bool operator==(const Handovers&) const = default;
};

/// A job that looks for a start. It may share nodes, so each job brings its own ready times.
struct StartRequest {
  /// At least 1.
  std::uint32_t nodes = 1;
  const NodeSet* eligible = nullptr;
  /// One for each bit of `eligible`. A node is ready at t if its time is at most ready_time(t).
  std::span<const ReadyTime> ready;
  /// At least 1 s.
  Duration duration{1};
  /// Not before the window.
  Instant not_before{};
};

/// Which nodes a backfill cycle has promised to waiting jobs, and when. Unlike a SlotSearch, it
/// leaves the choice of nodes to its caller, and holds no running jobs.
///
/// A node *returns* at t if it is promised in the second before t, and not at t.
///
/// With node 0 promised over [60, 120), and node 1 ready at 30, two nodes for 30 s can start at 30.
/// For 31 s they can start at 120, when node 0 returns.
///
/// Call reset() first. One thread calls at a time. No interval is empty or begins before the
/// window.
class PromiseMap {
 public:
  PromiseMap() = default;
  PromiseMap(const PromiseMap&) = delete;
  PromiseMap& operator=(const PromiseMap&) = delete;
  virtual ~PromiseMap() = default;

  /// Starts a map with no promise. The window is shorter than 2^29 s.
  virtual void reset(Interval window) = 0;
  /// `during` lies in the window, and none of the nodes is promised at any time in it.
  virtual Handovers promise(const NodeSet& nodes, Interval during) = 0;

  /// Takes from `nodes` those that are promised at some time in `during`.
  virtual void erase_promised(Interval during, NodeSet& nodes) = 0;
  /// When the first promise of any of these nodes begins, or kNever.
  virtual Instant first_promise(const NodeSet& nodes) = 0;
  /// The first time after `time` at which one of these nodes returns, or kNever.
  virtual Instant next_return(const NodeSet& nodes, Instant time) = 0;
  /// Replaces `times` with all such times that are before `end`, in order.
  virtual void list_returns(const NodeSet& nodes, Instant time, Instant end,
                            std::vector<Instant>& times) = 0;

  /// Finds for each request, on its own, the first t in the window and not before `not_before` at
  /// which enough eligible nodes are ready and stay unpromised throughout [t, t + duration). Gives
  /// kNever if there is none. Further promises can only make an answer later.
  virtual void probe(std::span<const StartRequest> requests, std::span<Instant> starts) = 0;
};

}  // namespace fairwarp
