#pragma once

#include <filesystem>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_scenario.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/results/record_run.hpp"
#include "kernels/backend.hpp"

namespace fairwarp {

struct SimulateOptions {
  WorkloadOptions workload;
  ScenarioOptions scenario;
  Execution execution;
  std::optional<std::filesystem::path> out;
  bool json = false;
};

/// A workload as it was read. Runs on several threads may share one.
struct ReadWorkload {
  ReadWorkload(const WorkloadOptions& options, const Notify& notify);

  std::vector<std::string> notices;
  Workload workload;
  /// Of the record, which a scenario would change.
  std::shared_future<IdleWaits> idle;
};

/// The simulation that the options ask for, and how to record it.
class SimulateRun {
 public:
  /// It copies `shared`, or reads the workload if that is null. See Scenario::order_function for
  /// `order`.
  explicit SimulateRun(const SimulateOptions& options, const ReadWorkload* shared = nullptr,
                       OrderFunction order = {});
  SimulateRun(const SimulateRun&) = delete;
  SimulateRun& operator=(const SimulateRun&) = delete;
  ~SimulateRun() = default;

  Simulation& simulation() { return simulation_; }
  RecordOptions& recording() { return recording_; }
  /// Its notices also go into the summary.
  const Notify& notify() const { return execution_.notify; }

 private:
  Simulation open(const SimulateOptions& options, const ReadWorkload* shared, OrderFunction order);
  void complete(RecordedFigures& recorded) const;

  std::vector<std::string> notices_;
  Execution execution_;
  RecordOptions recording_;
  std::shared_future<IdleWaits> idle_;
  std::optional<Workload> to_repeat_;
  Simulation simulation_;
};

void run_simulate(const SimulateOptions& options);

}  // namespace fairwarp
