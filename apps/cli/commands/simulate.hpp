#pragma once

#include <filesystem>
#include <optional>

#include "apps/cli/inputs/open_scenario.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "kernels/backend.hpp"

namespace fairwarp {

struct SimulateOptions {
  WorkloadOptions workload;
  ScenarioOptions scenario;
  Execution execution;
  std::optional<std::filesystem::path> out;
  bool json = false;
};

void run_simulate(const SimulateOptions& options);

}  // namespace fairwarp
