#pragma once

#include <memory>
#include <span>

#include "scheduler/slurm/backfill/placer.hpp"
#include "scheduler/slurm/backfill/time_slices.hpp"
#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// What backfill makes of one job.
struct Verdict {
  enum class Kind { kStartNow, kReserve, kBeyondWindow, kGivenUp };

  Kind kind = Kind::kGivenUp;
  /// Not rounded.
  Instant start = kNever;
  /// Whether a trial is known to have had enough candidates, which is what bf_max_job_test counts.
  bool had_fit = false;
};

/// A backfill cycle's node-time map, and the trials of one job after another in it: at now, and
/// then at later and later times. Any back end but the reference skips those that must fail.
class Trials {
 public:
  Trials(Dispatch& dispatch, Placer& placer)
      : dispatch_(dispatch), config_(dispatch.layout().config()), placer_(placer) {}

  /// Without `wants_estimates`, a kBeyondWindow may be given as kGivenUp.
  void begin_cycle(Instant now, bool wants_estimates);
  const TimeSlices& slices() const { return slices_; }

  /// A job that may not reserve gets the first trial only, and only to start now.
  Verdict run(const Entry& job, bool may_reserve);
  /// Whether any trial has enough candidates.
  bool has_candidates(const Entry& job, bool may_reserve);

  /// With the same jobs, a cycle that begins before this has the same trials and verdicts so far,
  /// if none was a start. The time enters them only through the trial at now, whose end must pass
  /// no boundary between slices; through the ends of running jobs; and through the window's end.
  Instant repeats_until() const;

  // These act on the last verdict.
  /// The limit with which the job starts on these nodes.
  Duration time_limit(const Entry& job, std::span<const NodeRun> nodes);
  /// Returns the grid steps promised, which are none past the window.
  Interval reserve(const Entry& job, Instant start);

 private:
  Verdict try_times(const Entry& job, bool may_reserve);
  Trial trial_at(const Entry& job, Instant time);
  Duration search_reach(const Entry& job) const;
  Instant skip_failures(const Entry& job, Instant time, Instant& bound);
  bool overlaps(const Entry& job, Instant start, Instant bound);
  bool can_reserve_past_window() const;

  Dispatch& dispatch_;
  const Config& config_;
  Placer& placer_;
  TimeSlices slices_;
  Instant now_;
  Instant last_trial_;
  bool wants_estimates_ = false;
  Instant trials_repeat_until_;
  bool has_met_window_end_ = false;
};

}  // namespace fairwarp::slurm
