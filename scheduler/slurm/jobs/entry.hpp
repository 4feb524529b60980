#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>

#include "host/jobs/submission.hpp"
#include "scheduler/slurm/jobs/job_key.hpp"
#include "scheduler/slurm/jobs/reason.hpp"
#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// A job, or the tasks of an array, that has not started.
struct WaitingJob {
  /// An array has the key of its last task. The other tasks run under the keys that lead up to it.
  JobKey id;
  /// Its entries are consecutive.
  EntryId first_entry{};
  std::uint32_t entries = 0;
  /// Those under which it counts as submitted and as accruing: see Ledger::rules_for_waiting().
  RulesId rules = kNoRules;
  std::uint32_t tasks_started = 0;
  /// Those of them that the pass under way has started. With any, it is among Dispatch::touched().
  std::uint32_t tasks_just_started = 0;
  /// 0, or how many jobs had been requeued once this one was.
  std::uint32_t requeue_order = 0;
  /// What keeps it out of the queue altogether.
  Cause gate = Cause::kNone;
  /// Whether admission has yet to look at it.
  bool is_new = false;
  /// Whether the queue is taking it out.
  bool is_leaving = false;
  /// Whether the wait of its `--switches` is over.
  bool takes_any_switches = false;
  /// Whether backfill may test its entry more than once, or skip it.
  bool is_array = false;

  Submission submission;
  UserId user{};
  Instant eligible = kNever;
  Instant accrue = kNever;
  /// What a scheduler last found. Controller::reason_of() adds its gate and its bars.
  Reason reason;

  /// The number of its heterogeneous job, if it is a component of one.
  std::optional<std::int64_t> leader() const {
    const std::optional<Component>& component = submission.details->component;
    return component ? std::optional(component->leader) : std::nullopt;
  }
  /// Whether it is in no queue, and is only being tried.
  bool is_draft() const { return entries == 0; }
  WaitingKey key() const { return {requeue_order > 0, id}; }

  /// Of jobs with equal priority, the one with the lesser arrival goes first.
  using Arrival = std::tuple<Instant, std::uint32_t, std::int64_t, std::uint32_t, JobKey>;
  static Arrival arrival_of(JobKey id, const Submission& submission, std::uint32_t requeue_order) {
    return {submission.submit, requeue_order, submission.number,
            submission.tasks.empty() ? 0 : submission.tasks.front(), id};
  }
  Arrival arrival() const { return arrival_of(id, submission, requeue_order); }

  std::uint32_t tasks_left() const {
    return std::max(static_cast<std::uint32_t>(submission.tasks.size()), 1U) - tasks_started;
  }
  /// Of the task that starts next. A plain job has Dependency::kEveryTask.
  std::uint32_t next_task() const {
    return submission.tasks.empty() ? Dependency::kEveryTask : submission.tasks[tasks_started];
  }
  JobKey next_task_key() const { return {id.value - (tasks_left() - 1)}; }
};

/// A waiting job in one partition under one QOS, as the two schedulers see it.
struct Entry {
  /// Null once it is removed.
  WaitingJob* job = nullptr;
  PartitionId partition_id{};
  QosId qos{};
  std::uint32_t priority = 0;
  /// It goes before priority in the order. The queue sets it.
  std::uint32_t precedence = 0;

  // EntryResolver fills in these once the entry is needed. Most entries of a deep queue never are.
  const Needs* needs = nullptr;
  /// Whole minutes. Without any limit it is a year.
  Duration time_limit{60};
  /// Needs::min_nodes.
  std::uint32_t nodes = 1;
  RulesId rules = kNoRules;
  /// JobDetails::time_min, in seconds. Backfill makes no use of it for a job with a deadline.
  std::uint32_t time_min_s = 0;
  /// What keeps the job out of this partition. The schedulers see such an entry only from
  /// Snapshot::order(), and never start it.
  Cause bar = Cause::kNone;

  // The queue's own marks.
  /// The priority passes have it in their order.
  bool is_ordered = false;
  /// They have yet to hear of its change.
  bool is_logged = false;
  /// It came after an entry that it precedes in a tie, so its EntryId says nothing of its place.
  bool is_late = false;
  /// It is among the queue's LikeEntries.
  bool is_counted = false;

  PartitionId partition() const { return partition_id; }
  /// The same entry under `--prefer`, which both schedulers try first. The job has that option.
  Entry preferred() const {
    Entry entry = *this;
    entry.needs = needs->preferred;
    return entry;
  }
  /// What backfill tests it with.
  Duration duration() const {
    const Duration least{time_min_s};
    return least > Duration::zero() ? std::min(least, time_limit) : time_limit;
  }
  /// All that limits take from it.
  using Likeness = std::tuple<const Needs*, RulesId, QosId, std::int64_t>;
  Likeness likeness() const { return {needs, rules, qos, duration().count()}; }
};

/// Calls visit(entry) for each of a job's entries, which are not resolved.
template <class Visit>
void for_each_entry(WaitingJob& job, const Request& request, Visit visit) {
  for (const PartitionId partition : request.partitions) {
    for (const QosId qos : request.qos) {
      visit(Entry{.job = &job, .partition_id = partition, .qos = qos});
    }
  }
}

}  // namespace fairwarp::slurm
