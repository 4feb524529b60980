#pragma once

#include <memory>
#include <span>

#include "scheduler/simulation/event_loop.hpp"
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

  const EventLoop& loop() const { return loop_; }

  // See EventLoop.
  bool done() const { return loop_.done(); }
  std::size_t finished() const { return loop_.finished(); }
  Instant now() const { return loop_.now(); }
  std::span<const Run> step() { return loop_.step(); }

 private:
  Scenario scenario_;
  Workload workload_;
  std::unique_ptr<Policy> policy_;
  EventLoop loop_;
};

}  // namespace fairwarp
