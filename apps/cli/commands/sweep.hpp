#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_scenario.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/output/table.hpp"

namespace fairwarp {

struct SweepOptions {
  WorkloadOptions workload;
  ScenarioOptions scenario;
  /// Each is `KEY=A,B,C`.
  std::vector<std::string> varied;
  std::uint32_t repeats = 1;
  bool is_figures_only = false;
  bool submit = false;
  /// In a task of the job array, the identity of the sweep that submitted it.
  std::string array_task;
  std::filesystem::path out;
  TableFormat format = TableFormat::kText;
  Execution execution;
};

void run_sweep(SweepOptions options);

}  // namespace fairwarp
