#pragma once

#include <map>

#include "scheduler/slurm/jobs/dependencies.hpp"
#include "scheduler/slurm/limits/ledger.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

struct RunningJob {
  TaskName name;
  AssocId assoc{};
  PartitionId partition{};
  QosId qos{};
  RulesId rules = kNoRules;
  /// Those under which it was submitted, which differ if it named another partition first.
  RulesId submit_rules = kNoRules;
  std::uint32_t priority = 0;

  Allocation allocation;
  TresAmounts tres;
  Instant start{};
  Instant expected_end{};

  /// When it is preempted, if it has been given notice.
  Instant grace_ends = kNever;
  bool refuses_requeue = false;

  // For accounting.
  double billing = 0;
  double usage_factor = 1;
  Instant charged_until{};

  /// What it holds, with the time from `charged_until` up to `until` that is within its limit.
  Claim claim(Instant until) const {
    const Duration time = std::min(until, expected_end) - charged_until;
    return {tres, allocation.nodes, std::max(time, Duration::zero()), usage_factor};
  }
};

using RunningJobs = std::map<JobId, RunningJob>;

}  // namespace fairwarp::slurm
