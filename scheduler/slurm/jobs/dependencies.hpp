#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// One task, or one plain job, as others may wait for it.
struct TaskName {
  std::int64_t number = 0;
  std::uint32_t task = Dependency::kEveryTask;
};

/// Follows the jobs that others wait for, and the arrays that have a throttle.
class Dependencies {
 public:
  /// Follows from now on all that a submission refers to. A job that is never heard of counts as
  /// long ended, in whichever way was hoped for.
  void watch(const Submission& submission, AssocId user);

  void submitted(const Submission& submission, AssocId user);
  void started(TaskName name, Instant now);
  /// Takes started() back.
  void unstarted(TaskName name);
  /// Whether or not it had started.
  void ended(TaskName name, bool has_succeeded, Instant now);

  struct Outcome {
    /// kNone, kDependency or kDependencyNeverSatisfied.
    Cause cause = Cause::kNone;
    /// When that changes by itself.
    Instant until = kNever;
  };

  /// For the job's next task.
  Outcome test(const WaitingJob& job, Instant now) const;
  bool is_throttled(const WaitingJob& job) const;

  /// Puts the job's key into take_news() when next a job that it depends on starts or ends.
  void await(const WaitingJob& job);
  std::set<JobId> take_news() { return std::exchange(news_, {}); }

 private:
  using Namesakes = std::set<std::int64_t>;

  /// The tasks of an array, or any one of them.
  struct Progress {
    std::uint32_t waiting = 0;
    std::uint32_t running = 0;
    std::uint32_t failed = 0;
    Instant last_start{};
  };

  struct Watched {
    Progress all;
    std::map<std::uint32_t, Progress> tasks;
    std::set<JobId> awaited_by;
  };

  /// A job of the same user and name that keeps a singleton waiting.
  std::optional<std::int64_t> namesake_ahead_of(const WaitingJob& job) const;
  Outcome test_one(const Dependency& dependency, const WaitingJob& job, Instant now) const;

  std::unordered_map<std::int64_t, Watched> watched_;
  /// The unfinished jobs of a user and name that a singleton has.
  std::map<std::pair<AssocId, std::string>, Namesakes> by_name_;
  std::unordered_map<std::int64_t, Namesakes*> namesakes_of_;
  std::set<JobId> news_;
};

}  // namespace fairwarp::slurm
