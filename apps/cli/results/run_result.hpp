#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/settings/setting.hpp"
#include "scheduler/metrics/figures.hpp"
#include "scheduler/simulation/scenarios/machine_changes.hpp"

namespace fairwarp {

/// Of summary.json, and of the files beside it.
inline constexpr int kResultFormatVersion = 1;

/// How a simulation came out. It needs neither the workload nor the policy any more.
struct RunResult {
  Figures figures;
  /// If so it has only what an ensemble gives, and no figure of any group.
  bool has_few_figures = false;
  /// Empty if no folder was written.
  std::vector<TimelineRow> timeline;

  std::uint64_t jobs = 0;
  /// Equal for runs of the same jobs, with the same submit times, sizes and run times.
  std::string workload_digest;
  std::string time_zone = "UTC";
  /// A run of 0.1.0 does not say.
  std::optional<MachineSize> machine;
  /// What was asked: the policy, the machine's size, the scenario and every setting in force. Empty
  /// if no folder was written.
  std::vector<Setting> conditions;
};

/// Those in the text of a summary.json.
std::vector<Setting> conditions_in(const std::string& summary_json);

/// All that a comparison needs, from a folder that record_run() wrote. Throws InputError if it is
/// no such folder, or has a newer format.
RunResult read_run_result(const std::filesystem::path& folder);

}  // namespace fairwarp
