#pragma once

#include <vector>

#include "scheduler/lsf/cluster_index.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp::lsf {

/// Each account's part of the shares of those siblings that have jobs. A job counts for the first
/// account through which it can be reached. The layout outlives them.
std::vector<ShareTarget> share_targets_of(const ClusterIndex& layout);

}  // namespace fairwarp::lsf
