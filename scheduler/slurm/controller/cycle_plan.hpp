#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "scheduler/slurm/backfill/backfill.hpp"
#include "scheduler/slurm/controller/main_scheduler.hpp"

namespace fairwarp::slurm {

/// Backfill's trials take seconds for more entries than this.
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

/// The decisions that those two passes would make.
struct CyclePlan {
  /// Each job that they went through, in the order of its first entry.
  std::vector<std::pair<JobKey, Prospect>> jobs;
  /// Those that start at once, in that order, under the keys with which they wait.
  std::vector<std::pair<JobKey, RunningJob>> started;
  /// The running jobs that must make way, by key, and when: now, or once their grace time is over.
  std::vector<std::pair<JobKey, Instant>> preempted;
  /// In the order made.
  std::vector<Estimate> estimates;
  CycleCounts counts;
  absl::flat_hash_map<JobKey, Unavailability> unavailable;
};

/// How far backfill goes into the order.
struct PlanDepth {
  std::size_t entries = kWholeQueue;
  /// Past so many, each job gets the first whole nodes to come free, without backfill's trials.
  std::size_t trials = kWholeQueue;
};

}  // namespace fairwarp::slurm
