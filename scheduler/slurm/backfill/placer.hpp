#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/promise_map.hpp"
#include "scheduler/slurm/backfill/reservation_times.hpp"
#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// One attempt by backfill to plan a job from some time on. Its *candidates* are the nodes that the
/// job may use and that have no promise in unpromised().
struct Trial {
  const Entry& job;
  Duration duration;
  Instant now;
  Instant time;
  /// The next trial time, or kNever.
  Instant next = kNever;
  /// How far ahead of `time` advance reservations are in its way.
  Duration clearance = duration;

  Outlook outlook(const Config& config) const {
    return outlook_of(config, now, {time, time + clearance});
  }

  /// A promise that begins in the very second when the job would end is in its way.
  Interval unpromised() const { return {time, time + duration + Duration{1}}; }

  /// A selection that is made before any job is imagined to end later than the trial's time.
  struct Attempt {
    const Needs* needs;
    /// See Needs::offer().
    bool in_full;
    /// Whether the jobs that it may preempt have left.
    bool preempts;
  };

  /// A job without a constraint is first tried as if it would share with no other, and that is when
  /// offers are in full. Each try is made on the nodes as they are, and then in the look-ahead.
  absl::InlinedVector<Attempt, 4> first_attempts(const Layout& layout, bool may_preempt) const {
    const Config& config = layout.config();
    const Needs& needs = *job.needs;
    const bool is_told_time = config.cons_tres && config.release.trial_releases_ended_jobs;
    const bool is_later = is_told_time && time > now;
    // `sbatch --test-only` tells no time, and a draft stands for that.
    const Needs& ahead =
        is_later || (is_told_time && !job.job->is_draft()) ? needs.in_look_ahead() : needs;
    absl::InlinedVector<Attempt, 4> attempts;
    const auto add = [&](bool in_full) {
      if (!is_later) attempts.push_back({&needs, in_full, false});
      if (is_later || may_preempt || &ahead != &needs) attempts.push_back({&ahead, in_full, true});
    };
    const bool has_constraint = !needs.request->features.empty();
    if (!has_constraint) add(true);
    if (has_constraint || layout.sharing().is_voluntary(needs.tenancy) ||
        (needs.is_linear && needs.tenancy.shares)) {
      add(false);
    }
    return attempts;
  }

  /// The planned start, if the job has to wait for one with this expected end. A job that is past
  /// its end is given the time that it may still take.
  Instant start_after(Instant end, const Config& config) const {
    if (end <= now)
      end = std::max(end + config.over_time_limit + config.kill_wait, now + Duration{1});
    return std::max(end, time);
  }
};

/// Whether a trial's candidates are sure to have no promise `during` some grid steps. Promises are
/// on the grid, so they have none in any step that Trial::unpromised() touches.
inline bool is_within_trial(Interval during, Interval unpromised, const Config& config) {
  return during.begin + config.bf_resolution > unpromised.begin &&
         during.end - config.bf_resolution < unpromised.end;
}

/// The nodes that a backfill cycle has promised to pending jobs, and node selection among the rest.
class Placer {
 public:
  Placer() = default;
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;
  virtual ~Placer() = default;

  /// Starts a cycle, with no promise.
  virtual void reset(Instant now, Interval window) = 0;
  /// The machine has just started this job, with this expected end, on the nodes that allocate()
  /// gave.
  virtual void job_started(JobKey /*job*/, Instant /*end*/) {}

  /// Until the next call no job may use these nodes, which other users keep from it. Null is none.
  void keep_off(const NodeSet* nodes) { kept_off_ = nodes; }

  /// Of the times after the trial's at which nodes return from promises, its job heeds none before
  /// this one, and heeds the first from it on.
  virtual Instant first_heeded_return(const Trial& trial) = 0;
  /// Whether there are enough for the job to count towards bf_max_job_test.
  virtual bool has_candidates(const Trial& trial) = 0;
  /// Chooses nodes. Returns the planned start, which is not before the trial, or nothing if the job
  /// does not fit.
  virtual std::optional<Instant> earliest(const Trial& trial) = 0;
  /// The nodes of the last fit, valid until the next.
  virtual std::span<const NodeRun> chosen() = 0;
  /// The CPUs that the job would be charged for there, or 0 if the nodes alone say that.
  virtual Amount chosen_cpus() { return 0; }
  /// What the job gets, if that fit was now. It has no nodes if it then turns out not to fit.
  virtual Placement allocate(const Entry& job, Instant now) = 0;
  /// When the first promise on any of the nodes that allocate() gave begins, or kNever.
  virtual Instant first_promise(std::span<const NodeRun> nodes) = 0;

  /// Whether a chosen node is promised at any time in `during`, which is on the grid.
  virtual bool chosen_are_promised(Interval during) = 0;
  struct Promise {
    std::uint32_t nodes = 0;
    Handovers handovers;
  };
  /// Promises the chosen nodes, just after finding that they are not. `during` is cut to the
  /// window, which may leave nothing.
  virtual Promise promise_chosen(Interval during) = 0;
  /// Promises those of a running job's nodes that are not yet. Only bf_running_job_reserve asks for
  /// it, and with that nodes are never just counted.
  virtual Promise promise_held(std::span<const NodeRun> /*nodes*/, Interval /*during*/) {
    return {};
  }

 protected:
  const NodeSet* kept_off() const { return kept_off_; }

 private:
  const NodeSet* kept_off_ = nullptr;
};

}  // namespace fairwarp::slurm
