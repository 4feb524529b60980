#pragma once

#include <array>
#include <vector>

#include "kernels/core/search.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

namespace fairwarp::slurm {

/// How many nodes are both released and unpromised at each grid step of a backfill cycle. A job
/// needs the same nodes throughout, so its slot is no sooner than there are enough of any.
class FreeProfile {
 public:
  explicit FreeProfile(const RunMap& map) : map_(map) {}

  /// Call it after RunMap::reset().
  void reset();
  /// Call it once the machine has started a job.
  void note_start() { ++starts_uncounted_; }
  void promise(std::uint32_t nodes, Interval during, Handovers handovers);

  /// The first step from `not_before` on from which so many nodes are free for `length`, or kNever
  /// if there is none in the window.
  Instant earliest(std::uint32_t nodes, Duration length, Instant not_before);

  /// Calls is_enough(returned, until) for the stretches from `time` on between the returns of
  /// nodes, with the nodes that have returned since `time`. Returns where the first begins for
  /// which that holds, or kNever.
  template <class IsEnough>
  Instant first_stretch(Instant time, IsEnough is_enough) const {
    const Instant window_begin = map_.window().begin;
    std::uint32_t returned = 0;
    for (std::size_t i = count_up_to(std::span(begins_), map_.offset(time)); i < steps_.size();
         ++i) {
      if (steps_[i].returned == 0 && i + 1 < steps_.size()) continue;
      const Instant until = window_begin + Duration{begins_[i]};
      if (is_enough(returned, until)) return time;
      time = until;
      returned += steps_[i].returned;
    }
    return kNever;
  }

 private:
  struct Step {
    /// The nodes that running jobs have left by the step's beginning.
    std::uint32_t released;
    std::uint32_t promised;
    /// The nodes that return from promises at its beginning.
    std::uint32_t returned = 0;
  };

  void recount_releases();
  std::uint32_t released_by(Offset step) const;
  std::size_t cut(Offset time);

  const RunMap& map_;
  /// Until they are counted their nodes pass for idle, which only makes bounds earlier.
  std::uint32_t starts_uncounted_ = 0;
  // The idle nodes, and then each of Machine::held(): when it is released, and how many are by
  // then.
  std::vector<Offset> release_times_;
  std::vector<std::uint32_t> released_;
  // The times at which promises begin or end. The last is the end of the window.
  std::vector<Offset> begins_;
  std::vector<Step> steps_;
};

}  // namespace fairwarp::slurm
