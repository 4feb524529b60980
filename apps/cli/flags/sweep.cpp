#include "apps/cli/commands/sweep.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/scenario.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/flags/workload.hpp"
#include "apps/cli/sweep/grid.hpp"

namespace fairwarp {

void add_sweep(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SweepOptions>();
  CLI::App& command =
      *app.add_subcommand("sweep", "Replay a workload under many scenarios, and compare them");
  command.footer(
      "Every --scenario, and the baseline without one, runs with every combination of --vary "
      "values.\nAfter an interruption the same command goes on from the runs that finished.\n\n"
      "Example:\n"
      "  fairwarp sweep trace.swf.gz --vary PriorityWeightAge=0,1000 --vary load=1,1.2 --out grid");
  add_workload_flags(command, options->workload);
  add_scenario_flags(command, options->scenario);
  command
      .add_option("--vary", "Try each value of a setting, or of a flag such as load; repeatable")
      ->type_name("KEY=A,B,C")
      ->take_all()
      ->each([options](const std::string& text) { options->varied.push_back(text); });
  command
      .add_option("--repeat", options->repeats,
                  "Run each N times with jittered arrivals, and give intervals [1]")
      ->type_name("N")
      ->transform(count_up_to(kMostSweepRuns));
  CLI::Option* const submit =
      command.add_flag("--submit", options->submit,
                       "Spread the runs as a Slurm job array; a second call gathers them");
  command
      .add_flag("--figures-only", options->is_figures_only,
                "Under fcfs and easy, keep four figures of each run and no folder; faster, but it "
                "does not resume")
      ->excludes(submit);
  command.add_option("--array-task", options->array_task)->group("");
  command.add_option("--out", options->out, "Keep the runs, the table and the report here")
      ->type_name("DIR")
      ->check(not_empty)
      ->required();
  add_format_flags(command, options->format);
  add_backend_flags(command, options->execution, notify);
  command.callback([options] { run_sweep(*options); });
}

}  // namespace fairwarp
