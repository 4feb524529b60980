#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// One backfill trial of a job. Its *candidates* are the nodes with no promise in unpromised().
struct Trial {
  const Entry& job;
  Duration duration;
  Instant now;
  Instant time;
  /// The next trial time, or kNever.
  Instant next = kNever;

  /// A promise that begins in the very second when the job would end is in its way.
  Interval unpromised() const { return {time, time + duration + Duration{1}}; }

  /// The planned start, if the job has to wait for one with this expected end. A job that is past
  /// its end is given the time that it may still take.
  Instant start_after(Instant end, const Config& config) const {
    if (end <= now)
      end = std::max(end + config.over_time_limit + config.kill_wait, now + Duration{1});
    return std::max(end, time);
  }
};

/// Seconds from the beginning of a backfill cycle's window.
using Offset = std::uint32_t;

/// No promise is 2^29 s off, so all later times are alike.
inline Offset offset_in(Interval window, Instant time) {
  return static_cast<Offset>(std::min<std::int64_t>((time - window.begin).count(), 1 << 29));
}

/// Of a new promise's nodes, those that come straight from another or go straight to one.
struct Handovers {
  std::uint32_t at_begin = 0;
  std::uint32_t at_end = 0;
};

/// The nodes that a backfill cycle has promised to pending jobs, and node selection among the rest.
class Placer {
 public:
  Placer() = default;
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;
  virtual ~Placer() = default;

  /// Starts a cycle, with no promise.
  virtual void reset(Interval window) = 0;
  /// The machine has just started this job.
  virtual void job_started(JobKey job) = 0;

  /// Whether one of the nodes that come back from promises at `time` could matter to the job.
  virtual bool has_return(const Entry& job, Instant time) = 0;
  /// No trial from `time` on plans the job before this, which is on the grid or kNever. A job that
  /// starts or reserves at p has nodes that running jobs leave by p and that are unpromised over
  /// its grid steps, so the slot search finds such a bound.
  virtual Instant bound(const Entry& job, Instant time) = 0;
  virtual bool has_candidates(const Trial& trial) = 0;
  /// The planned start, which is not before the trial, or nothing if there is no fit.
  virtual std::optional<Instant> earliest(const Trial& trial) = 0;
  /// The nodes of the last fit, valid until the next.
  virtual std::span<const NodeRun> chosen() = 0;
  /// What the job gets, if that fit was now. No nodes, if it then turns out not to fit.
  virtual Placement allocate(const Entry& job, Instant now) = 0;
  /// When the first promise on any of these nodes begins, or kNever.
  virtual Instant first_promise(std::span<const NodeRun> nodes) = 0;

  /// Whether a chosen node is promised at any time in `during`.
  virtual bool chosen_are_promised(Interval during) = 0;
  struct Promise {
    std::uint32_t nodes = 0;
    Handovers handovers;
  };
  /// Promises the chosen nodes, just after finding that they are not. `during` is cut to the
  /// window, which may leave nothing.
  virtual Promise promise_chosen(Interval during) = 0;
};

}  // namespace fairwarp::slurm
