#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/inputs/open_scenario.hpp"

namespace fairwarp {

struct ForecastOptions {
  WorkloadOptions workload;
  /// Only the policy, its version, settings and order.
  ScenarioOptions scenario;
  /// Empty is the capture's time, or else the history's end.
  std::string now;
  /// It confines what is printed, and not the page.
  JobFilter filter;
  std::optional<std::filesystem::path> out;
  TableFormat format = TableFormat::kText;
  Execution execution;
};

void run_forecast(const ForecastOptions& options);

}  // namespace fairwarp
