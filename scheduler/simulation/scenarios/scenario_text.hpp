#pragma once

// A scenario as people write it. Options, files and sweeps all come down to lines of KEY=VALUE,
// where the key is an option's name, such as `load`, or else a setting's.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/values/local_time.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

struct ScenarioLine {
  std::string key;
  std::string value;
  /// A file's line, or the option `vary`. It is empty where the key is an option of its own.
  InputOrigin origin;
};

/// A line for each change. `#` begins a comment; a key may be written as its flag, and a rewrite
/// may stand alone. Throws InputError.
std::vector<ScenarioLine> read_scenario_file(const std::filesystem::path& path);

/// Whether each line of this key counts, as rewrites do.
bool adds_up(std::string_view key);

/// Of a key that does not add up, the last counts. Times are on that clock. Throws
/// InputError for a wrong value, though only the policy can judge a setting or an order.
Scenario make_scenario(std::span<const ScenarioLine> lines, const LocalTime& clock,
                       std::string_view usual_policy = "slurm");

/// The lines of a file that gives this scenario on any clock.
std::vector<std::string> scenario_file_lines(const Scenario& scenario);

}  // namespace fairwarp
