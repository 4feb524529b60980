#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/results/run_result.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp {

struct RecordOptions {
  /// What the workload was read from, and how, for summary.json.
  std::vector<std::filesystem::path> inputs;
  std::vector<std::string> input_flags;
  /// Those given so far, for summary.json and the report. The run may add to them. Null is none.
  const std::vector<std::string>* notices = nullptr;
  std::optional<std::filesystem::path> out;
  /// Leaves jobs.csv and report.html out of the folder.
  bool is_brief = false;
  bool shows_progress = false;
  /// If set, it adds what only the caller knows to the figures of a run that has a record.
  std::function<void(RecordedFigures&)> complete_recorded;
  ResultFolder::Replaces replaces = ResultFolder::Replaces::kUnchanged;
};

/// See RunResult::workload_digest.
std::string digest_of(const JobTable& jobs);

/// Runs a simulation to its end, and writes its folder if one is named. summary.json appears last,
/// so a folder that has one is whole. Several threads may each record a run at once.
RunResult record_run(Simulation& simulation, const RecordOptions& options);

}  // namespace fairwarp
