#pragma once

// Running jobs' nodes by their keys, and by the numbers that the nodes have at present.

#include "scheduler/slurm/jobs/running_job.hpp"

namespace fairwarp::slurm {

/// One for each node. Empty for whole nodes.
std::vector<NodeShare> node_shares_of(const Allocation& allocation, const Layout& layout);

KeyedAllocation keyed(const Allocation& allocation, const LiveSite& site);
/// Keys that are no node's are passed over, and so are devices that no node has.
Allocation numbered(const KeyedAllocation& keyed, const std::optional<Tenancy>& tenancy,
                    const LiveSite& site);

/// What a job holds with an allocation and these licences, billing included.
TresAmounts tres_held(const Allocation& allocation, TresAmounts licenses, PartitionId partition,
                      const Layout& layout);

/// Whether the machine can take the allocation as it is: no whole node would have two jobs.
bool fits_beside(const Allocation& allocation, const Machine& machine);

/// Makes that true of all these jobs together. A node that several have whole goes to the last of
/// them to end. If others share one of a job's whole nodes, the job gets all of each as its share.
/// Returns whether it changed any.
bool settle_overlaps(RunningJobs& jobs, const Layout& layout);

}  // namespace fairwarp::slurm
