#include "apps/cli/inputs/open_scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <variant>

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
    if (earlier == lines.end() || adds_up(line.key)) continue;
    notify(fmt::format("{}: {}={} takes the place of {}", std::get<FileLine>(line.origin).text(),
                       line.key, line.value, earlier->value));
  }
  lines.insert(lines.end(), added.begin(), added.end());
}

void check_scenario(std::span<const ScenarioLine> lines) {
  make_scenario(lines, LocalTime("UTC"));
}

Simulation open_simulation(Workload workload, std::span<const ScenarioLine> lines,
                           const Execution& execution, OrderFunction order) {
  Scenario scenario =
      make_scenario(lines, LocalTime(workload.site.time_zone), workload.site.scheduler);
  const auto is_order = [](const ScenarioLine& line) { return same_word(line.key, "order"); };
  if (order && std::ranges::count_if(lines, is_order) > 1)
    throw InputError("the scenario gives an order besides the function; leave one of them out");
  scenario.order_function = std::move(order);
  try {
    return {std::move(workload), std::move(scenario), execution};
  } catch (const InputError& error) {
    // A policy blames an option or a setting, which the user may have written in a scenario's file.
    const auto* const setting = std::get_if<Setting>(&error.origin());
    const auto* const named = std::get_if<RunOption>(&error.origin());
    const auto is_blamed = [&](const ScenarioLine& line) {
      return (setting != nullptr && same_word(line.key, setting->key)) ||
             (named != nullptr && same_word(line.key, named->name));
    };
    const auto line = std::ranges::find_if(lines.rbegin(), lines.rend(), is_blamed);
    if (line == lines.rend() || !std::holds_alternative<FileLine>(line->origin)) throw;
    throw InputError(std::get<FileLine>(line->origin), error.message());
  }
}

}  // namespace fairwarp
