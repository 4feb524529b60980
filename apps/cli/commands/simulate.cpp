#include <fmt/format.h>

#include <iostream>
#include <utility>

#include "apps/cli/commands/simulate.hpp"
#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/output/progress.hpp"
#include "apps/cli/results/against_record.hpp"
#include "apps/cli/results/summary.hpp"
#include "kernels/gpu.hpp"
#include "scheduler/metrics/idle_waits.hpp"

namespace fairwarp {

namespace {

void simulate_and_print(const SimulateOptions& options) {
  SimulateRun run(options);
  Simulation& simulation = run.simulation();
  RunRecorder recorder(simulation, run.recording());
  for (Progress progress(simulation.workload().jobs.size(), "jobs"); !simulation.done();) {
    for (const Run& ended : simulation.step()) recorder.add(ended);
    if (options.out) recorder.watch();
    progress.show(simulation.finished());
  }
  const RunResult result = recorder.finish();
  const Summary summary = recorder.summary(result);
  std::cout << (options.json ? summary_json(summary) : summary_text(summary));
  if (options.out && !options.json) {
    std::cout << fmt::format("\nThe report is {}, beside the schedule and the tables.\n",
                             (*options.out / "report.html").string());
  }
}

}  // namespace

ReadWorkload::ReadWorkload(const WorkloadOptions& options, const Notify& notify)
    : workload(open_workload(options, logged(notify, notices))),
      idle(measure_idle_waits(workload)) {}

SimulateRun::SimulateRun(const SimulateOptions& options, const ReadWorkload* shared,
                         OrderFunction order)
    : execution_(options.execution),
      recording_{.inputs = options.workload.files,
                 .input_flags = input_flags(options.workload),
                 .notices = &notices_,
                 .out = options.out,
                 .complete_recorded = [this](RecordedFigures& recorded) { complete(recorded); }},
      simulation_(open(options, shared, std::move(order))) {}

Simulation SimulateRun::open(const SimulateOptions& options, const ReadWorkload* shared,
                             OrderFunction order) {
  execution_.notify = logged(options.execution.notify, notices_);
  std::vector<ScenarioLine> lines = flag_lines(options.scenario);
  for (const auto& file : options.scenario.files) add_scenario_file(lines, file, notify());
  check_scenario(lines);
  ReadWorkload read =
      shared != nullptr ? *shared : ReadWorkload(options.workload, options.execution.notify);
  notices_.insert(notices_.end(), read.notices.begin(), read.notices.end());
  idle_ = read.idle;
  if (options.out && is_worth_repeating(read.workload)) to_repeat_ = read.workload;
  return open_simulation(std::move(read.workload), lines, execution_, std::move(order));
}

void SimulateRun::complete(RecordedFigures& recorded) const {
  recorded.idle = idle_.get();
  if (to_repeat_ && !recorded.is_effect)
    recorded.spread = spread_of_error(*to_repeat_, simulation_.scenario(), execution_);
}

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
