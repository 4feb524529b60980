#pragma once

#include <algorithm>
#include <cstdint>

#include "host/jobs/submission.hpp"
#include "scheduler/slurm/jobs/reason.hpp"
#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// A job, or the tasks of an array, that has not started. An array's tasks have consecutive ids.
struct WaitingJob {
  JobId id{};
  Submission submission;
  /// The first association of the same user, which stands for the person.
  AssocId user{};
  /// Those of its first entry, under which it counts as submitted and as accruing.
  RulesId rules = kNoRules;
  std::uint32_t tasks_started = 0;
  bool is_requeued = false;
  /// Whether it is among Dispatch::touched().
  bool is_touched = false;

  /// What keeps it out of the queue altogether.
  Cause gate = Cause::kNone;
  Reason reason;
  Instant eligible = kNever;
  Instant accrue = kNever;
  /// Its entries are consecutive.
  EntryId first_entry{};
  std::uint32_t entries = 0;

  /// Tells it from all others: an array's first task may be back in the queue beside the rest.
  JobId key() const { return key_of(id, is_requeued); }
  static JobId key_of(JobId id, bool is_requeued) {
    return JobId{index(id) | (is_requeued ? 1U << 31 : 0)};
  }

  std::uint32_t tasks_left() const {
    return std::max(static_cast<std::uint32_t>(submission.tasks.size()), 1U) - tasks_started;
  }
  /// Of the task that starts next. A plain job has Dependency::kEveryTask.
  std::uint32_t next_task() const {
    return submission.tasks.empty() ? Dependency::kEveryTask : submission.tasks[tasks_started];
  }
};

/// A waiting job in one partition under one QOS, as the two schedulers see it.
struct Entry {
  /// Null once it is removed.
  WaitingJob* job = nullptr;
  const Needs* needs = nullptr;
  /// Whole minutes. Without any limit it is a year.
  Duration time_limit{60};
  /// Needs::min_nodes.
  std::uint32_t nodes = 1;
  std::uint32_t priority = 1;
  RulesId rules = kNoRules;
  QosId qos{};
  /// Submission::time_min, in seconds.
  std::uint32_t time_min_s = 0;
  /// It goes before priority in the order. The queue sets it.
  std::uint32_t precedence = 0;

  PartitionId partition() const { return needs->partition; }
  /// What backfill tests it with.
  Duration duration() const {
    const Duration least{time_min_s};
    return least > Duration::zero() ? std::min(least, time_limit) : time_limit;
  }
};

}  // namespace fairwarp::slurm
