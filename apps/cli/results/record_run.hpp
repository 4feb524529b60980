#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/results/run_result.hpp"
#include "apps/cli/results/summary.hpp"
#include "scheduler/metrics/metrics.hpp"
#include "scheduler/metrics/target_shares.hpp"
#include "scheduler/metrics/timeline.hpp"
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
  /// If set, it adds what only the caller knows to the figures of a run that has a record.
  std::function<void(RecordedFigures&)> complete_recorded;
  ResultFolder::Replaces replaces = ResultFolder::Replaces::kUnchanged;
};

/// See RunResult::workload_digest.
std::string digest_of(const JobTable& jobs);

/// Measures a simulation's runs, and writes its folder if one is named. summary.json appears last,
/// so a folder that has one is whole. The simulation gains no job while this lives.
class RunRecorder {
 public:
  RunRecorder(const Simulation& simulation, RecordOptions options);
  RunRecorder(const RunRecorder&) = delete;
  RunRecorder& operator=(const RunRecorder&) = delete;
  ~RunRecorder();

  const Scope& scope() const { return scope_; }

  void add(const Run& run);
  /// Call it after every step, if a report is to show how fairshare has moved.
  void watch() { fairshare_.watch(simulation_.policy(), simulation_.now()); }
  /// Call it once the simulation is done.
  RunResult finish();

  // These take what finish() has returned.
  Summary summary(const RunResult& result) const;
  /// report.html, for a caller that has kept the runs.
  std::string report(RunResult result, const std::deque<Run>& runs) const;

 private:
  class Folder;
  struct ChosenJobs;

  const Simulation& simulation_;
  RecordOptions options_;
  Scope scope_;
  ActiveAccounts accounts_;
  Metrics metrics_;
  TargetShares targets_;
  FairshareTimeline fairshare_;
  std::vector<ChosenJobs> groups_;
  std::unique_ptr<Folder> folder_;
};

/// Records a simulation to its end. Several threads may each record one at once.
RunResult record_run(Simulation& simulation, const RecordOptions& options);

}  // namespace fairwarp
