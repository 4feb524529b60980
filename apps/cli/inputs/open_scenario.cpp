#include "apps/cli/inputs/open_scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {

std::vector<ScenarioLine> flag_lines(const ScenarioOptions& options) {
  std::vector<ScenarioLine> lines = options.flags;
  if (!options.slurm_version.empty()) lines.push_back({"slurm-version", options.slurm_version});
  for (const auto& [key, value] : options.settings) lines.push_back({key, value});
  return lines;
}

void add_scenario_file(std::vector<ScenarioLine>& lines, const std::filesystem::path& file,
                       const Notify& notify) {
  const std::vector<ScenarioLine> added = read_scenario_file(file);
  for (const ScenarioLine& line : added) {
    const auto is_overridden = [&](const ScenarioLine& earlier) {
      return same_word(earlier.key, line.key) && earlier.value != line.value;
    };
    const auto earlier = std::ranges::find_if(lines, is_overridden);
    if (earlier == lines.end() || same_word(line.key, "rewrite")) continue;
    notify(fmt::format("{} {}={} takes the place of {}", line.origin, line.key, line.value,
                       earlier->value));
  }
  lines.insert(lines.end(), added.begin(), added.end());
}

void check_scenario(std::span<const ScenarioLine> lines) {
  make_scenario(lines, LocalTime("UTC"));
}

Simulation open_simulation(Workload workload, std::span<const ScenarioLine> lines,
                           const Execution& execution) {
  Scenario scenario =
      make_scenario(lines, LocalTime(workload.site.time_zone), workload.site.scheduler);
  try {
    return {std::move(workload), std::move(scenario), execution};
  } catch (const InputError& error) {
    // A policy blames the flag that a line stands for.
    const std::string message = lower_case(error.what());
    const auto is_blamed = [&](const ScenarioLine& line) {
      const std::string key = lower_case(line.key);
      const std::array flags{"--set " + key + "=", "--set " + key + ":", "--" + key + " ",
                             "--" + key + ":"};
      return std::ranges::any_of(flags, [&](auto& flag) { return message.starts_with(flag); });
    };
    const auto line = std::ranges::find_if(lines.rbegin(), lines.rend(), is_blamed);
    if (line == lines.rend() || !line->origin.ends_with(':')) throw;
    throw InputError(fmt::format("{} {}", line->origin, error.what()));
  }
}

}  // namespace fairwarp
