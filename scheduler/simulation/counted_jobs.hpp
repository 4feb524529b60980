#pragma once

#include <cstdint>
#include <optional>

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// A machine of which each CPU counts as a node.
struct CpuPool {
  std::uint64_t cpus = 0;
  /// The CPUs of each partition's first real node, or 0 if it had no node.
  Column<PartitionId, std::uint32_t> cpus_per_node;
};

/// Fits a workload to a policy that knows only a job's nodes and limit, and runs every job. Jobs
/// come in the order they become eligible. Those that could never leave its queue are skipped, and
/// what it ignores gets a notice. Throws InputError if no job is left.
///
/// Where jobs share nodes, each CPU becomes a node, unless the policy says which nodes a job has.
/// Otherwise every node gets the mean of their CPUs. FUTURE nodes and devices are dropped.
std::optional<CpuPool> keep_counted_jobs(Workload& workload, bool names_nodes,
                                         const Notify& notify);

/// Does the same to a job that is added later, with the pool that keep_counted_jobs() returned.
/// Throws InputError for a job that it would have skipped.
void fit_counted_job(const Site& site, const std::optional<CpuPool>& pool, Submission& job,
                     WorkloadFacts& facts);

}  // namespace fairwarp
