#include "apps/cli/flags/simulate.hpp"

#include <memory>
#include <vector>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/scenario.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/flags/workload.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

void add_simulate_flags(CLI::App& command, SimulateOptions& options, const Notify& notify) {
  add_workload_flags(command, options.workload);
  add_scenario_flags(command, options.scenario);
  command.add_option("--out", options.out, "Write the schedule, tables and report here")
      ->type_name("DIR")
      ->check(not_empty);
  command.add_flag("--json", options.json, "Print the summary as JSON");
  add_backend_flags(command, options.execution, notify);
}

}  // namespace

void add_simulate(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App& command = *app.add_subcommand("simulate", "Replay a workload under a policy");
  command.footer(
      "--json lists every setting in force, under the key that --set takes.\n\n"
      "Example:\n"
      "  fairwarp simulate trace.swf.gz --set PriorityWeightAge=1000 --out results");
  add_simulate_flags(command, *options, notify);
  command.callback([options] { run_simulate(*options); });
}

SimulateOptions read_simulate_flags(std::span<const std::string> arguments, const Notify& notify) {
  SimulateOptions options;
  CLI::App command;
  command.set_help_flag();
  add_simulate_flags(command, options, notify);
  try {
    // CLI11 takes its arguments from the back.
    command.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see `fairwarp simulate --help`");
  }
  return options;
}

}  // namespace fairwarp
