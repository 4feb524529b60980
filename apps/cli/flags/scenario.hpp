#pragma once

#include <CLI/CLI.hpp>

#include "apps/cli/inputs/open_scenario.hpp"

namespace fairwarp {

/// The policy, its settings, and the changes to the workload. `options` lives as long as the
/// command.
void add_scenario_flags(CLI::App& command, ScenarioOptions& options);

/// The part of those that says how a site schedules: --policy, --slurm-version, --set and --order.
void add_policy_flags(CLI::App& command, ScenarioOptions& options);

}  // namespace fairwarp
