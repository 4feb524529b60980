#pragma once

#include <span>
#include <vector>

#include "host/workload/workload.hpp"
#include "scheduler/simulation/scenarios/rewrite_rule.hpp"

namespace fairwarp {

/// The jobs that meet all the conditions, by id. An account stands for those below it too, and a
/// job with several partitions or QOS has each of them.
std::vector<JobId> matching_jobs(const Workload& workload,
                                 std::span<const RewriteRule::Condition> conditions);

}  // namespace fairwarp
