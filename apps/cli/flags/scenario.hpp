#pragma once

#include <CLI/CLI.hpp>

#include "apps/cli/inputs/open_scenario.hpp"

namespace fairwarp {

/// The policy, its settings, and the changes to the workload. `options` lives as long as the
/// command.
void add_scenario_flags(CLI::App& command, ScenarioOptions& options);

}  // namespace fairwarp
