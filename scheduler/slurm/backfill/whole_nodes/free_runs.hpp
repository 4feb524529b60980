#pragma once

#include <bit>
#include <span>
#include <vector>

#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

namespace fairwarp::slurm {

/// The runs that are unpromised over an interval, in the order in which Slurm releases them. It
/// meets RankedCandidates, and takes whole blocks at a time where it can.
class FreeRuns {
 public:
  explicit FreeRuns(const RunMap& map) : map_(map) {}

  void begin(Interval during, std::uint32_t wanted) {
    if (masks_.size() < map_.blocks().size()) masks_.resize(2 * map_.blocks().size());
    walk_ = {map_.blocks(), {map_.offset(during.begin), map_.offset(during.end)}, masks_.data()};
    wanted_ = wanted;
  }

  ReleaseRank next_rank() {
    if (walk_.rest == 0) find_free_run(walk_);
    if (walk_.rest == 0) return kNoRank;
    return map_.block(walk_.seen - 1).ranks[std::countr_zero(walk_.rest)];
  }
  void take() { take_until(kNever, count() + 1); }
  ReleaseRank last_rank() const { return walk_.rank; }
  /// Equal nodes suffice exactly when there are enough.
  bool fit() const { return count() >= wanted_; }
  std::uint32_t count() const { return walk_.nodes; }

  /// Takes the jobs that end by `time`.
  void take_through(Instant time) { take_until(time, kUnlimitedCount); }
  /// Takes the jobs that end by `time`, but stops once the job fits.
  void take_to_fit(Instant time) { take_until(time, wanted_); }
  /// Takes the jobs that end by `time`, but stops once it has `wanted` nodes.
  void take_until(Instant time, std::uint32_t wanted) {
    if (count() < wanted) take_free_runs(walk_, time, wanted);
  }

  /// The runs taken so far, as a mask for each of the first blocks.
  std::span<const std::uint64_t> taken() {
    if (walk_.seen > 0) masks_[walk_.seen - 1] &= ~walk_.rest;
    return std::span(masks_).first(walk_.seen);
  }

 private:
  const RunMap& map_;
  std::vector<std::uint64_t> masks_;
  RunWalk walk_;
  std::uint32_t wanted_ = 0;
};

}  // namespace fairwarp::slurm
