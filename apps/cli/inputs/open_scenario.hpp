#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "scheduler/simulation/scenarios/scenario_text.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp {

/// What every command that simulates takes.
struct ScenarioOptions {
  /// All but those below.
  std::vector<ScenarioLine> flags;
  std::string slurm_version;
  std::vector<Setting> settings;
  std::vector<std::filesystem::path> files;
};

/// What the flags say, without the files.
std::vector<ScenarioLine> flag_lines(const ScenarioOptions& options);

/// Appends a file's lines, with a notice for each that overrides an earlier one from elsewhere.
void add_scenario_file(std::vector<ScenarioLine>& lines, const std::filesystem::path& file,
                       const Notify& notify);

/// Throws InputError for what is wrong on any workload, so that reading one need not come first.
void check_scenario(std::span<const ScenarioLine> lines);

/// An error in a setting or an order names the line that gave it. See
/// Scenario::order_function for `order`.
Simulation open_simulation(Workload workload, std::span<const ScenarioLine> lines,
                           const Execution& execution, OrderFunction order = {});

}  // namespace fairwarp
