#pragma once

#include <map>
#include <optional>
#include <vector>

#include "scheduler/slurm/jobs/dependencies.hpp"
#include "scheduler/slurm/limits/ledger.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// What a job without a time limit is taken to need, and the furthest off that one is expected to
/// end.
inline constexpr Duration kLongestExpectedRun = std::chrono::days{365};

/// A job's nodes by their keys, which outlast the numbering of nodes.
struct KeyedAllocation {
  KeyRanges ranges;
  /// What it has on each node of each range; the ranges then ascend. Empty for whole nodes.
  std::vector<NodeShare> shares;
};

struct RunningJob {
  /// Of this task alone, if it is one of an array.
  Submission submission;
  PartitionId partition{};
  QosId qos{};
  std::uint32_t priority = 0;
  /// Only its nodes and its end are known. It counts towards no limit, and is never preempted.
  bool is_anonymous = false;

  Allocation allocation;
  /// With this, the controller works out `allocation`, and for an outside job `tres` too.
  std::optional<KeyedAllocation> keyed;
  TresAmounts tres;
  Instant eligible{};
  Instant start{};
  /// When its time limit runs out, or kNever.
  Instant limit_ends{};
  /// When it is preempted, if it has been given notice.
  Instant grace_ends = kNever;
  Instant charged_until{};
  /// It is not preempted before this, whatever its start.
  Instant spared_until{};

  // The controller sets the rest.
  /// `limit_ends`, but no further off than kLongestExpectedRun.
  Instant expected_end{};
  RulesId rules = kNoRules;
  /// It is exclusive to its user.
  bool owns_nodes = false;
  double billing = 0;
  double usage_factor = 1;

  std::uint32_t task() const {
    return submission.tasks.empty() ? Dependency::kEveryTask : submission.tasks.front();
  }
  /// What it holds, with the time from `charged_until` up to `until` that is within its limit.
  Claim claim(Instant until) const {
    const Duration time = std::min(until, expected_end) - charged_until;
    return {tres, allocation.nodes, std::max(time, Duration::zero()), usage_factor};
  }
};

using RunningJobs = std::map<JobKey, RunningJob>;

}  // namespace fairwarp::slurm
