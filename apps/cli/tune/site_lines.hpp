#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/site/site.hpp"
#include "scheduler/simulation/scenarios/scenario_text.hpp"

namespace fairwarp {

/// What an administrator types to make these changes: under `slurm` lines for slurm.conf, and as
/// comments the commands for sacctmgr. Under another policy they are the changes as they stand.
std::vector<std::string> site_lines(std::span<const ScenarioLine> changes, const Scenario& today,
                                    const Site& site);

}  // namespace fairwarp
