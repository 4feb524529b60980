#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "scheduler/power/meter.hpp"
#include "scheduler/simulation/counted_jobs.hpp"
#include "scheduler/simulation/event_loop.hpp"
#include "scheduler/simulation/scenarios/machine_changes.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

/// One run of a workload under a scenario. Runs on different threads share nothing.
class Simulation {
 public:
  /// Throws InputError if the scenario cannot be applied.
  Simulation(Workload workload, Scenario scenario, const Execution& execution);

  /// As the scenario has changed it.
  const Workload& workload() const { return workload_; }
  const Scenario& scenario() const { return scenario_; }
  Policy& policy() const { return *policy_; }
  const MachineSize& machine() const { return machine_; }
  /// Of the runs so far.
  EnergyFigures energy() const { return meter_ ? meter_->figures() : EnergyFigures{}; }

  const EventLoop& loop() const { return loop_; }

  // See EventLoop.
  bool done() const { return loop_.done(); }
  std::size_t finished() const { return loop_.finished(); }
  Instant now() const { return loop_.now(); }
  std::span<const Run> step() { return loop_.step(); }
  void change_run_time(JobId job, Duration run_time, Ending ending = Ending::kCompleted) {
    loop_.change_run_time(job, run_time, ending);
  }
  /// The scenario's rewrites and changes to arrivals do not apply to the job.
  JobId add(Submission job, WorkloadFacts facts);

  // These add to the site, for jobs that are still to be added. They throw InputError for an id
  // that the site lacks.
  RequestId add_request(const Request& request);
  AssocId add_account(std::string name, AssocId parent, std::uint32_t shares = 1);
  AssocId add_user(std::string name, AssocId account, std::uint32_t shares = 1);

 private:
  /// Leaves the machine as the policy sees it, and returns the policy.
  std::unique_ptr<Policy> set_up(const Execution& execution);

  Scenario scenario_;
  Workload workload_;
  /// Set if the policy counts each CPU as a node.
  std::optional<CpuPool> cpu_pool_;
  MachineSize machine_;
  /// Null if nothing is known of power.
  std::unique_ptr<PowerMeter> meter_;
  std::unique_ptr<Policy> policy_;
  EventLoop loop_;
};

}  // namespace fairwarp
