#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scheduler/slurm/controller/controller.hpp"
#include "scheduler/slurm/controller/node_map.hpp"

namespace fairwarp::slurm {

/// A CyclePlan, as the views index it.
struct Forecast : CyclePlan {
  /// By position in Site::jobs. `jobs` is empty.
  std::vector<Prospect> prospects;
};

/// What would become of a job that is not in the queue.
struct JobTrial {
  /// Why it would not be accepted.
  Reason refusal;
  Prospect prospect;
  /// Its highest.
  std::uint32_t priority = 0;
};

/// A controller at one moment, and the key that it has for each row of its site's list of jobs.
struct ListedController {
  Controller controller;
  /// By position in Site::jobs. Those of jobs that have ended mean nothing.
  std::vector<JobKey> keys;
};

/// The views' questions to a controller, whose priorities are computed afresh. Jobs are known by
/// their position in Site::jobs. No question changes it.
class Snapshot {
 public:
  /// Puts a capture's jobs into a new controller. The site outlives it. A new job that is to be
  /// tried is named here, so that the jobs on which it depends are watched.
  Snapshot(const Site& site, Config config, const Execution& execution, Instant now,
           const Submission* new_job = nullptr);
  /// Asks a copy of a live controller, whose jobs the site lists.
  Snapshot(const Site& site, const ListedController& live, Execution execution, Instant now);

  const Site& site() const { return site_; }
  const Config& config() const { return controller_.config(); }
  Controller& controller() { return controller_; }
  Instant now() const { return now_; }
  /// The time of the priorities. As in Slurm it is that of the last priority pass, if the capture
  /// has it and the next is not yet due.
  Instant ranked_at() const { return ranked_at_; }
  JobKey key_of(std::size_t job) const { return keys_[job]; }
  std::size_t job_of(JobKey key) const { return positions_.at(key); }

  /// Null unless the job is pending and has an association.
  const WaitingJob* waiting(std::size_t job) const;
  /// A pending job's entries, with their priorities, in the order of Request::partitions.
  std::vector<Entry> entries(std::size_t job);
  PriorityFactors factors(const Entry& entry, Instant at);
  /// A pending job's highest. For one that has started, the one it would have at its age then.
  std::uint32_t priority(std::size_t job);
  /// The entries that the schedulers go through, until the next call. Without EnforcePartLimits,
  /// they include those of accounts and groups that the partition keeps out, for which Slurm's
  /// backfill keeps nodes all the same.
  std::span<const Entry> order();

  /// From now on backfill has no window and no caps, and gives up on no job that can ever run. Past
  /// kDeepQueue entries and the site's bf_max_job_test, plan_on_map() takes over, with a notice.
  void plan_every_job();
  /// Runs the main scheduler over the whole queue, and then backfill over the first `depth`
  /// entries. This and the next two throw InputError where PrivateData has hidden jobs or usage.
  Forecast forecast(std::size_t depth = kWholeQueue);
  /// Likewise, as far as one pending job. Backfill is left out if the job is deep, and behind more
  /// waiting jobs than bf_max_job_test.
  Forecast forecast_for(std::size_t job);
  /// When each would start on its own behind forecast(), or kNever.
  std::vector<Instant> earliest_starts(std::span<const JobShape> shapes);
  /// Plans again, with a new job or with a changed one in place of a pending one.
  JobTrial try_job(const Submission& submission,
                   std::optional<std::size_t> replaced = std::nullopt);

 private:
  void put_started_jobs();
  void rank();
  void size_jobs_by_their_trials();
  void index_jobs();
  Forecast rehearse(std::span<const Entry> order, std::size_t depth);
  Forecast rehearse_for(std::span<const Entry> order, const WaitingJob& job);

  const Site& site_;
  Execution execution_;
  Instant now_;
  Instant ranked_at_ = now_;
  Controller controller_;
  /// One more than there are jobs: the last is for a new one.
  std::vector<JobKey> keys_;
  absl::flat_hash_map<JobKey, std::size_t> positions_;
  std::vector<Entry> order_with_barred_;
  /// The entries that get backfill's trials.
  std::size_t trial_depth_ = kWholeQueue;
  bool has_rehearsed_ = false;
  bool has_passed_trial_depth_ = false;
};

}  // namespace fairwarp::slurm
