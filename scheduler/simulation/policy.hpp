#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/settings/setting.hpp"
#include "host/workload/workload.hpp"
#include "kernels/backend.hpp"
#include "kernels/core/node_set.hpp"
#include "kernels/periodic_fairshare.hpp"
#include "scheduler/simulation/order_formula.hpp"

namespace fairwarp {

/// A policy's decision to start a job now.
struct Start {
  JobId job{};
  /// Empty under a policy that only counts processors.
  NodeList nodes;
  /// Empty under a policy without priorities.
  std::optional<std::uint32_t> priority;
  /// Whether the backfill scheduler started it; under the classic policies, whether it passed a
  /// job that was submitted before it and still waits.
  bool backfilled = false;

  /// What the job is given. Where a policy leaves it out, the event loop takes it from the request.
  struct Grant {
    PartitionId partition{};
    QosId qos{};
    std::uint64_t cpus = 0;
    /// It ends the job, if the run time is longer.
    Duration time_limit{0};
    /// When it last became eligible.
    Instant eligible{};

    bool operator==(const Grant&) const = default;
  };
  std::optional<Grant> grant;
  /// How much of its run time it has behind it, in runs that were stopped and saved.
  Duration progress{0};

  bool operator==(const Start&) const = default;
};

/// A job's stay on the machine, or the end of a job that leaves the queue without running. It
/// always has a grant, which for a job that has not run is what it asked for.
struct Run : Start {
  /// For a job that has not run, it begins at kNever and ends when the job leaves the queue. With
  /// kPending that is kNever too.
  Interval during;
  Ending ending = Ending::kCompleted;
  /// With kRejected and kPending, the scheduler's reason.
  std::string reason;
  /// The first part of its stay, for which it waits for its nodes to wake.
  Duration waking{0};

  bool has_run() const { return during.begin != kNever; }
  /// The start that its user sees.
  Instant start() const { return during.begin + waking; }
  bool operator==(const Run&) const = default;
};

/// A policy's decision to take a job off the machine, or out of the queue.
struct Stop {
  JobId job{};
  Ending ending = Ending::kCancelled;
  /// See Run::reason.
  std::string reason;
};

/// All that happens in one second. A policy takes it in the order of its own rules.
struct Events {
  Instant now;
  /// In the order they started.
  std::span<const Run> ended;
  /// By id.
  std::span<const JobId> submitted;
};

/// A part of the machine's use that a policy's settings promise to some jobs.
struct ShareTarget {
  enum class Bound : std::uint8_t { kNone, kAtLeast, kAtMost };
  /// Whether a job is among them. The answer depends only on its association, request and group.
  using Jobs = std::function<bool(JobId)>;

  /// Such as `group atlas`.
  std::string name;
  Jobs covers;
  /// From 0 to 1, of the processor time of `among`.
  double fraction = 0;
  /// Empty is all jobs.
  Jobs among;
  Bound bound = Bound::kNone;
};

/// Decides which jobs start when. It sees time limits, never run times, and prints nothing.
class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  /// Called for each second that has an end, a submission or the timer. Appends the jobs that
  /// start in that second to `starts`, in the order they start.
  virtual void step(const Events& events, std::vector<Start>& starts) = 0;

  /// Called between steps for a row that is new in the workload's table. Its request and its
  /// association may be new too. The ids from `job` on have risen by one, and none of those jobs
  /// has been submitted to the policy yet.
  virtual void take_addition(JobId job) = 0;

  /// False if the policy has made up the job's time limit from its run time, and would have made up
  /// another from this one.
  virtual bool allows_run_time(JobId /*job*/, Duration /*run_time*/) const { return true; }

  /// Those of the last step. No job starts and stops in one second.
  virtual std::span<const Stop> stops() const { return {}; }

  /// Whether it takes a job at its submit time. If not, it is handed the job once that is eligible,
  /// and the table is in that order.
  virtual bool holds_ineligible_jobs() const { return false; }

  /// The next second, after the last step, at which to call step() even without events.
  virtual Instant next_timer() const { return kNever; }

  /// The fairshare factor of each association, or nothing under a policy that has none. Asking
  /// changes no decision.
  virtual std::span<const double> fairshare() { return {}; }

  /// For the report, which sets what was delivered beside each.
  virtual std::vector<ShareTarget> share_targets() const { return {}; }

  /// The back end that does the work, which is never kAuto.
  virtual Backend backend() const = 0;

  /// The scheduler release that it follows, if that matters.
  virtual std::string version() const { return {}; }

  /// Every setting in force, in the form that a run takes.
  virtual std::vector<Setting> settings() const { return {}; }
};

/// What a policy is made from. The workload outlives the policy.
struct PolicyInputs {
  const Workload& workload;
  /// With Backend::kReference a policy also takes no shortcut of its own.
  Execution execution;
  std::vector<Setting> settings;
  /// The scheduler release to follow; empty is the newest.
  std::string version;
  /// The formula that orders the queue, or empty.
  std::string order;
  /// If set, it orders the queue, and `order` is only its name.
  OrderFunction order_function;

  // A policy that only counts nodes sets these for its own parts, if the order needs them.
  std::shared_ptr<PeriodicFairshare> fairshare;
  /// What `order_function` has given each waiting job in this second.
  std::shared_ptr<Column<JobId, double>> order_values;
};

}  // namespace fairwarp
