#include <fmt/format.h>

#include <iostream>

#include "apps/cli/commands/simulate.hpp"
#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/results/against_record.hpp"
#include "apps/cli/results/record_run.hpp"
#include "apps/cli/results/summary.hpp"
#include "kernels/gpu.hpp"
#include "scheduler/metrics/idle_waits.hpp"

namespace fairwarp {

namespace {

void simulate_and_print(const SimulateOptions& options) {
  std::vector<std::string> notices;
  Execution execution = options.execution;
  const Notify& notify = execution.notify = logged(options.execution.notify, notices);
  std::vector<ScenarioLine> lines = flag_lines(options.scenario);
  for (const auto& file : options.scenario.files) add_scenario_file(lines, file, notify);
  check_scenario(lines);
  Workload workload = open_workload(options.workload, notify);
  // The record is measured before the scenario changes the workload.
  std::future<IdleWaits> idle = measure_idle_waits(workload);
  std::optional<Workload> to_repeat;
  if (options.out && is_worth_repeating(workload)) to_repeat = workload;
  Simulation simulation = open_simulation(std::move(workload), lines, execution);
  const auto complete = [&](RecordedFigures& recorded) {
    recorded.idle = idle.get();
    if (to_repeat && !recorded.is_effect) {
      recorded.spread = spread_of_error(*to_repeat, simulation.scenario(), execution);
    }
  };
  const RecordOptions record{.inputs = options.workload.files,
                             .input_flags = input_flags(options.workload),
                             .notices = &notices,
                             .out = options.out,
                             .shows_progress = true,
                             .complete_recorded = complete};
  const RunResult result = record_run(simulation, record);

  const Summary summary{record.inputs, record.input_flags, simulation, result, notices};
  std::cout << (options.json ? summary_json(summary) : summary_text(summary));
  if (options.out && !options.json) {
    std::cout << fmt::format("\nThe report is {}, beside the schedule and the tables.\n",
                             (*options.out / "report.html").string());
  }
}

}  // namespace

void run_simulate(const SimulateOptions& options) {
  try {
    simulate_and_print(options);
  } catch (const DeviceError& error) {
    // A policy cannot take up a second that it has half done, but every back end gives one result.
    options.execution.notify(gpu_failure_notice(error));
    SimulateOptions on_cpu = options;
    on_cpu.execution.backend = Backend::kCpu;
    simulate_and_print(on_cpu);
  }
}

}  // namespace fairwarp
