#pragma once

#include <string>

#include "scheduler/slurm/views/shares/allocated_shares.hpp"

namespace fairwarp {

/// Shell commands that would give the site's accounts the planned places and shares. Throws
/// InputError for a name that a shell or sacctmgr might take for something else.
std::string sacctmgr_commands(const slurm::SharePlan& plan, const Site& site);

}  // namespace fairwarp
