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

/// Follows the jobs that others wait for, and the arrays that have a throttle. A `task` is an
/// array's index, or Dependency::kEveryTask for a plain job.
class Dependencies {
 public:
  /// Follows from now on all that a submission refers to. A job that is never heard of counts as
  /// long ended, in whichever way was hoped for.
  void watch(const Submission& submission, UserId user);
  /// Whether watch() would begin to follow jobs that may be here already.
  bool would_miss_jobs(const Submission& submission, UserId user) const;
  /// Follows every job from now on. If that is new it returns true, and the caller tells catch_up()
  /// of those that are here.
  bool watch_all() { return !std::exchange(watches_all_, true); }
  void catch_up(const Submission& submission, UserId user, std::uint32_t tasks_started,
                std::optional<Instant> start);

  /// Whether any job may have been a singleton.
  bool follows_names() const { return !by_name_.empty(); }
  /// For a job that waits or runs, after watch_all().
  void change_user(const Submission& submission, UserId user);

  void submitted(const Submission& submission, UserId user);
  void started(const Submission& submission, std::uint32_t task, Instant now);
  /// Takes started() back.
  void unstarted(const Submission& submission, std::uint32_t task);
  /// Whether or not it had started.
  void ended(const Submission& submission, std::uint32_t task, bool has_succeeded, Instant now);
  /// Takes submitted() back, for a task that waits.
  void forget(const Submission& submission, std::uint32_t task);
  /// Meanwhile starts count towards throttles, and leave no other trace.
  void set_rehearsing(bool is_rehearsing) { is_rehearsing_ = is_rehearsing; }

  struct Outcome {
    /// kNone, kDependency or kDependencyNeverSatisfied.
    Cause cause = Cause::kNone;
    /// When that changes by itself.
    Instant until = kNever;
  };

  /// For the job's next task.
  Outcome test(const WaitingJob& job, Instant now) const;
  /// Whether its array's throttle is full, with `planned` tasks besides those that run.
  bool is_throttled(const WaitingJob& job, std::uint32_t planned = 0) const;

  /// Puts the job's key into take_news() when next a job that it depends on starts or ends.
  void await(const WaitingJob& job);
  std::set<WaitingKey> take_news() { return std::exchange(news_, {}); }

 private:
  struct Namesakes {
    std::set<std::int64_t> unfinished;
    std::set<std::int64_t> running;
  };
  using UserAndName = std::pair<UserId, std::string>;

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
    std::set<WaitingKey> awaited_by;
    /// Set if it is among Namesakes.
    std::optional<UserAndName> name;
    /// It was first heard of in catch_up().
    bool is_caught_up = false;
  };

  Watched* find(const Submission& submission);
  /// Null if that task of the job is not followed.
  Watched* find(const Submission& submission, std::uint32_t task);
  void note_name(const Submission& submission, UserId user);
  void note_progress(Watched& watched, std::int64_t number);
  /// A job of the same user and name that keeps a singleton waiting.
  std::optional<std::int64_t> namesake_ahead_of(const WaitingJob& job) const;
  Outcome test_one(const Dependency& dependency, const WaitingJob& job, Instant now) const;

  std::unordered_map<std::int64_t, Watched> watched_;
  /// The unfinished jobs of a user and name that a singleton has.
  std::map<UserAndName, Namesakes> by_name_;
  std::set<WaitingKey> news_;
  bool watches_all_ = false;
  bool is_rehearsing_ = false;
};

}  // namespace fairwarp::slurm
