#pragma once

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Fits a workload to a policy that knows only a job's nodes and limit, and runs every job. Jobs
/// come in the order they become eligible. Those that could never leave its queue are skipped, and
/// what it ignores gets a notice. Throws InputError if no job is left.
///
/// Where jobs share nodes, each CPU becomes a node, unless the policy says which nodes a job has.
/// Otherwise every node gets the mean of their CPUs. FUTURE nodes and devices are dropped.
void keep_counted_jobs(Workload& workload, bool names_nodes, const Notify& notify);

}  // namespace fairwarp
