#pragma once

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
  /// The earliest start that any trial found, even one that was then passed over for a later trial.
  /// Only Trials::run() is sure to see it.
  Instant first_found = kNever;
  /// Its next trial would have been past the window, which also wipes any start that it shows.
  bool is_dropped = false;
};

/// A backfill cycle's node-time map, and the trials of one job after another in it: at now, and
/// then at later and later times. This is the plain rule. TrialShortcuts gives the same verdicts
/// with fewer trials.
class Trials {
 public:
  Trials(Dispatch& dispatch, Placer& placer)
      : dispatch_(dispatch),
        config_(dispatch.layout().config()),
        placer_(placer),
        licenses_(dispatch.layout().site().licenses) {}

  void begin_cycle(Instant now);
  Instant now() const { return now_; }
  /// No trial is made after this. Only advance reservations lead past the window, and those that
  /// recur would do so for ever.
  Instant last_time() const { return now_ + config_.bf_window; }
  /// How far past a trial's time the search for the next one looks.
  Duration search_reach(const Entry& job) const {
    return config_.never_gives_up ? config_.bf_window : job.duration();
  }
  const TimeSlices& slices() const { return slices_; }

  /// A job that may not reserve gets the first trial only, and only to start now. The first is at
  /// `from`, if that is later.
  Verdict run(const Entry& job, bool may_reserve, Instant from = Instant::min());
  /// Makes one of those trials. Returns the time of the next, or kNever once `verdict` is final.
  Instant try_at(Instant time, const Entry& job, bool may_reserve, Verdict& verdict);
  /// Whether any trial has enough candidates.
  bool has_candidates(const Entry& job, bool may_reserve, Instant from = Instant::min());
  /// Whether the job's trials heed the licences of running and planned jobs.
  bool plans_licenses_of(const Entry& job) const {
    return config_.plans_licenses() && licenses_.concerns(job.needs->request->licenses);
  }
  /// For such a job, whether those are in the way of a start now.
  bool lacks_licenses(const Entry& job) const { return licenses_allow_from(job, now_) > now_; }
  /// Once a trial of a job with `--time-min` has failed, Slurm holds its whole limit against
  /// advance reservations. So its trials depend on those before them.
  bool has_growing_clearance(const Entry& job) const {
    return has_reservations() && job.duration() != job.time_limit;
  }
  /// Enters a running job in the map, as far as bf_running_job_reserve and bf_licenses have it.
  void reserve_running(const RunningJob& job);

  // These act on the last verdict.
  /// The CPUs that the job would be charged for.
  Amount chosen_cpus(const Entry& job);
  /// The limit with which the job starts on these nodes.
  Duration time_limit(const Entry& job, std::span<const NodeRun> nodes);
  /// Returns the grid steps promised, which are none past the window.
  Interval reserve(const Entry& job, Instant start);

 private:
  Instant make_trial(Instant time, const Entry& job, bool may_reserve, Verdict& verdict);
  bool is_past_window(Instant time) const {
    return config_.release.trials_end_with_window && time != kNever && time > slices_.window().end;
  }
  Duration clearance(const Entry& job) const {
    return has_failed_ ? job.time_limit : job.duration();
  }
  Instant put_off(const Entry& job, Instant time);
  Instant keep_off_other_users(const Entry& job, Instant time);
  void end_job();
  Instant licenses_allow_from(const Entry& job, Instant time) const;
  void add_promise(Interval during, Placer::Promise promise);
  Trial trial_at(const Entry& job, Instant time);
  bool overlaps(const Entry& job, Instant start);
  bool has_reservations() const { return !dispatch_.layout().site().reservations.empty(); }

  Dispatch& dispatch_;
  const Config& config_;
  Placer& placer_;
  TimeSlices slices_;
  LicensePlan licenses_;
  /// The nodes that other users keep from the trial under way, and when the first comes free.
  NodeSet kept_off_;
  Instant kept_until_ = kNever;
  /// Whether a trial of the job under way has, where that counts for has_growing_clearance().
  bool has_failed_ = false;
  Instant now_;
};

}  // namespace fairwarp::slurm
