#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scheduler/power/meter.hpp"
#include "scheduler/simulation/counted_jobs.hpp"
#include "scheduler/simulation/event_loop.hpp"
#include "scheduler/simulation/scenarios/machine_changes.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

/// A job that joins a simulation as if by sbatch.
struct NewJob {
  /// sbatch's options.
  std::vector<std::string> arguments;
  /// An association that the site lacks is made, as for a history's job.
  std::string user;
  std::string account;
  Instant submit{};
  Duration run_time{1};
  /// If set, it replaces that of the options.
  std::optional<Duration> time_limit;
};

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

  /// Adds the job that sbatch would submit, under a new number, which it returns. Throws InputError
  /// if the job is wrong, or names what the site lacks.
  std::int64_t submit(const NewJob& job, const Notify& notify);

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
  /// A policy takes new requests and associations, but no new QOS.
  std::size_t known_qos_ = workload_.site.qos.size();
};

}  // namespace fairwarp
