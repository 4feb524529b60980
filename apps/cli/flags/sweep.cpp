#include "apps/cli/commands/sweep.hpp"

#include <memory>

#include "apps/cli/commands/tune.hpp"
#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/scenario.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/flags/workload.hpp"

namespace fairwarp {
namespace {

CLI::Option* add_repeatable(CLI::App& command, const std::string& flag,
                            std::vector<std::string>& values, const std::string& help) {
  return command.add_option(flag)
      ->description(help + "; repeatable")
      ->take_all()
      ->each([&values](const std::string& text) { values.push_back(text); });
}

/// Those after --vary and --repeat.
void add_running_flags(CLI::App& command, SweepOptions& options, const Notify& notify) {
  command.add_flag("--submit", options.submit,
                   "Spread the runs as a Slurm job array; a later call gathers them");
  command.add_option("--array-task", options.array_task)->group("");
  command.add_option("--out", options.out, "Keep the runs, the tables and the report here")
      ->type_name("DIR")
      ->check(not_empty)
      ->required();
  add_format_flags(command, options.format);
  add_backend_flags(command, options.execution, notify);
}

}  // namespace

void add_sweep(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SweepOptions>();
  CLI::App& command =
      *app.add_subcommand("sweep", "Replay a workload under many scenarios, and compare them");
  command.footer(
      "The flags alone are the baseline. It, and every --scenario, also runs with every "
      "combination of --vary values.\n"
      "After an interruption the same command goes on from the runs that finished.\n\n"
      "Example:\n"
      "  fairwarp sweep trace.swf.gz --vary PriorityWeightAge=0,1000 --vary load=1,1.2 --out grid");
  add_workload_flags(command, options->workload);
  add_scenario_flags(command, options->scenario);
  add_repeatable(command, "--vary", options->varied,
                 "Try each value of a setting, or of a flag such as load")
      ->type_name("KEY=A,B,C");
  command
      .add_option("--repeat", options->repeats,
                  "Run each N times with jittered arrivals, and give intervals [1]")
      ->type_name("N")
      ->transform(count_up_to(kMostSweepRuns));
  add_running_flags(command, *options, notify);
  const CLI::Option* const figures_only =
      command.add_flag("--figures-only")
          ->description(
              "Under fcfs and easy, keep four figures of each run and no folder; faster, but it "
              "does not resume")
          ->excludes("--submit");
  command.callback([options, figures_only] { run_sweep(*options, figures_only->as<bool>()); });
}

void add_tune(CLI::App& app, const Notify& notify) {
  constexpr std::uint32_t kMostRepeats = 1'000;
  const auto options = std::make_shared<TuneOptions>();
  CLI::App& command = *app.add_subcommand("tune", "Search for the settings that best meet a goal");
  command.footer(
      "It searches on the earlier jobs, and tests the winner against today's settings on the later "
      "ones.\n"
      "A FIGURE is a key of summary.json, which may be confined to some jobs: "
      "'mean_wait_s[time_limit<=1h]'.\n"
      "After an interruption the same command goes on from the runs that finished.\n\n"
      "Example:\n"
      "  fairwarp tune trace.swf.gz --vary PriorityWeightJobSize=0..10000 --minimize mean_wait_s "
      "--out tuned");
  add_workload_flags(command, options->workload);
  command.remove_option(command.get_option("--queue"));
  add_scenario_flags(command, options->scenario);
  add_repeatable(command, "--vary", options->varied,
                 "Search a setting, or a coefficient of --order, in a range or among A,B,C")
      ->type_name("KEY=LOW..HIGH")
      ->required();
  CLI::Option* const least =
      command.add_option("--minimize", options->minimized, "The goal, such as mean_wait_s")
          ->type_name("FIGURE")
          ->check(not_empty);
  command.add_option("--maximize", options->maximized, "The goal, such as utilization")
      ->type_name("FIGURE")
      ->check(not_empty)
      ->excludes(least);
  add_repeatable(command, "--subject-to", options->constraints,
                 "Keep to this: 'utilization>=today' or 'max_wait_s<=2d'")
      ->type_name("FIGURE>=VALUE");
  command.add_option("--trials", options->trials, "Try about N settings")
      ->type_name("N")
      ->capture_default_str()
      ->transform(count_up_to(kMostKeptRuns));
  command
      .add_option("--split", options->split, "The later jobs begin here [after two thirds of them]")
      ->type_name("TIME")
      ->check(not_empty);
  command.add_option("--repeat", options->repeats, "Test N times with jittered arrivals")
      ->type_name("N")
      ->capture_default_str()
      ->transform(whole_number(2, kMostRepeats));
  add_running_flags(command, *options, notify);
  command.callback([options] { run_tune(*options); });
}

}  // namespace fairwarp
