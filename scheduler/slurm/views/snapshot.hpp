#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// Backfill's trials take seconds for more entries than this. See Snapshot::plan_every_job().
inline constexpr std::size_t kDeepQueue = 1'000;
/// Nothing is planned further ahead.
inline constexpr Duration kLongestPlan = std::chrono::days{3'650};

/// What one main pass and one backfill cycle make of a pending job, or of an array's first task.
struct Prospect {
  /// Of the tasks that still wait.
  Reason reason;
  /// kNever if there is no estimate.
  Instant start = kNever;
  /// Empty if none are reserved.
  NodeList nodes;
  std::optional<PartitionId> partition;
  /// The tasks that start at once, and the CPUs of the first.
  std::uint32_t started = 0;
  std::uint64_t cpus = 0;
  /// Set where one job was asked about: more than kDeepQueue entries come before it.
  bool is_deep = false;

  /// Whether only other jobs keep it waiting.
  bool waits_its_turn() const { return reason.cause <= Cause::kResources; }
  /// Whether backfill keeps no nodes for it, but might if it looked further.
  bool lacks_a_plan() const {
    return nodes.empty() && (waits_its_turn() || reason.cause == Cause::kReqNodeNotAvail);
  }
};

/// The decisions of those two passes.
struct Forecast {
  /// By position in Site::jobs.
  std::vector<Prospect> prospects;
  /// Those that start at once, in that order.
  std::vector<std::pair<JobId, RunningJob>> started;
  /// Those that they preempt, ascending.
  std::vector<JobId> preempted;
  /// In the order made.
  std::vector<Estimate> estimates;
};

/// What would become of a job that is not in the queue.
struct JobTrial {
  /// Why it would not be accepted.
  Reason refusal;
  Prospect prospect;
  /// Its highest.
  std::uint32_t priority = 0;
};

/// A controller in the state in which a site was captured, with its priorities computed afresh.
/// Jobs are known by their position in Site::jobs. No question changes it.
class Snapshot {
 public:
  /// The site outlives it. Requests may be added to that. A new job that is to be tried is named
  /// here, so that the jobs on which it depends are watched.
  Snapshot(const Site& site, Config config, const Execution& execution, Instant now,
           const Submission* new_job = nullptr);

  const Site& site() const { return site_; }
  const Config& config() const { return config_; }
  Controller& controller() { return controller_; }
  Instant now() const { return now_; }
  /// Of a job, or of an array's first waiting task. The other tasks follow it.
  JobId id_of(std::size_t job) const { return ids_[job]; }
  std::size_t job_of(JobId id) const;

  /// Null unless the job is pending and has an association.
  const WaitingJob* waiting(std::size_t job) const { return controller_.waiting(ids_[job]); }
  /// A pending job's entries, with their priorities, in the order of Request::partitions.
  std::vector<Entry> entries(std::size_t job);
  PriorityFactors factors(const Entry& entry, Instant at);
  /// A pending job's highest. For one that has started, the one it would have at its age then.
  std::uint32_t priority(std::size_t job);
  /// The entries that the schedulers go through.
  std::span<const Entry> order() { return controller_.queue().head(kWholeQueue); }

  /// From now on backfill has no window and no caps, and gives up on no job that can ever run. Past
  /// kDeepQueue entries and the site's bf_max_job_test, plan_on_map() takes over, with a notice.
  void plan_every_job();
  /// Runs the main scheduler over the whole queue, and then backfill over the first `depth`
  /// entries. This and the next two throw InputError where PrivateData has hidden jobs or usage.
  Forecast forecast(std::size_t depth = kWholeQueue);
  /// Likewise, as far as one pending job. Backfill is left out if the job is deep, and behind more
  /// waiting jobs than bf_max_job_test.
  Forecast forecast_for(std::size_t job);
  /// Plans again, with a new job or with a changed one in place of a pending one.
  JobTrial try_job(const Submission& submission,
                   std::optional<std::size_t> replaced = std::nullopt);

 private:
  void adopt_jobs();
  Forecast rehearse(std::span<const Entry> order, std::size_t depth);
  Forecast rehearse_for(std::span<const Entry> order, const WaitingJob& job);
  void add_starts(std::span<const Start> starts, Forecast& forecast);

  const Site& site_;
  Config config_;
  Execution execution_;
  Instant now_;
  Controller controller_;
  /// One more than there are jobs: the last is for a new one.
  std::vector<JobId> ids_;
  /// The entries that get backfill's trials.
  std::size_t trial_depth_ = kWholeQueue;
  bool has_rehearsed_ = false;
  bool has_passed_trial_depth_ = false;
};

}  // namespace fairwarp::slurm
