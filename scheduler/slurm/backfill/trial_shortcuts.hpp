#pragma once

#include <optional>
#include <span>
#include <utility>

#include "scheduler/slurm/backfill/trials.hpp"

namespace fairwarp::slurm {

/// What a tuned Placer knows of a job's start without making a trial.
class StartBounds {
 public:
  StartBounds() = default;
  StartBounds(const StartBounds&) = delete;
  StartBounds& operator=(const StartBounds&) = delete;
  virtual ~StartBounds() = default;

  /// No trial from `time` on plans the first of `jobs` before this, which is on the grid or kNever.
  /// The others are those that the cycle will come to next.
  ///
  /// A job that starts or reserves at p has enough nodes that are unpromised over its grid steps,
  /// and that have room for it once the jobs that end by p and those that it may preempt have left.
  /// The first grid step with such nodes is therefore a bound.
  virtual Instant bound(std::span<const Entry> jobs, Instant time) = 0;
  /// Follows TimeSlices::Lookahead::node_returns from `time` for as long as it is before `bound`.
  virtual Instant last_return_before(const Trials& trials, const Entry& job, Instant time,
                                     Instant bound) = 0;
  /// No trial before this has enough candidates. It may be kNever.
  virtual Instant first_candidates(const Trials& trials, const Entry& /*job*/) {
    return trials.now();
  }
  /// Starts and promises only take room away, so a bound holds until jobs are preempted.
  virtual void jobs_preempted() {}
  /// The trials that come next are of a job for which bound() is not asked.
  virtual void forget_bound() {}
};

/// Gives the verdicts of Trials::run(), and skips the trials that must fail.
class TrialShortcuts {
 public:
  TrialShortcuts(Dispatch& dispatch, Trials& trials, StartBounds& bounds)
      : dispatch_(dispatch),
        config_(dispatch.layout().config()),
        trials_(trials),
        bounds_(bounds) {}

  /// Without `wants_estimates`, a kBeyondWindow may be given as kGivenUp.
  void begin_cycle(bool wants_estimates);
  /// The verdict on the first of `jobs`. Verdict::had_fit is exact only if `is_counted`.
  Verdict run(std::span<const Entry> jobs, bool may_reserve, bool is_counted);
  /// Call it before the trials of a job that does not come through run().
  void forget_last_job() {
    last_failure_.reset();
    bounds_.forget_bound();
  }
  void jobs_preempted() { bounds_.jobs_preempted(); }

  /// With the same jobs, a cycle that begins before this has the same trials and verdicts so far,
  /// if none was a start. The time enters them only through the trial at now, whose end must pass
  /// no boundary between slices; through the ends of running jobs and of their exempt times; and
  /// through the window's end.
  Instant repeats_until() const;

 private:
  /// All that a verdict takes from the job.
  struct Question {
    const Needs* needs;
    Duration duration;
    Preemptor preemptor;
    bool may_reserve;
    bool is_draft;

    bool operator==(const Question&) const = default;
  };

  Verdict run_from_bound(std::span<const Entry> jobs);
  bool has_candidates(const Entry& job, bool may_reserve);
  Instant skip_failures(std::span<const Entry> jobs, Instant time, Instant& bound);
  bool can_reserve_past_window() const;

  Dispatch& dispatch_;
  const Config& config_;
  Trials& trials_;
  StartBounds& bounds_;

  // Of the cycle under way.
  bool wants_estimates_ = false;
  /// The last job to be tried, if it neither started nor reserved.
  std::optional<std::pair<Question, Verdict>> last_failure_;
  Instant first_trials_repeat_until_;
  bool has_met_window_end_ = false;
};

}  // namespace fairwarp::slurm
