#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/sweep/sweep.hpp"

namespace fairwarp {

/// What `sweep` and `tune` both take.
struct SweepOptions {
  WorkloadOptions workload;
  ScenarioOptions scenario;
  /// Each is `KEY=A,B,C`, or for `tune` also `KEY=LOW..HIGH`.
  std::vector<std::string> varied;
  std::uint32_t repeats = 1;
  bool submit = false;
  /// In a task of the job array, the identity of the sweep that submitted it.
  std::string array_task;
  std::filesystem::path out;
  TableFormat format = TableFormat::kText;
  Execution execution;
};

/// Gets the runs of one command's sweeps done, one sweep after another: here, or by a job array.
class SweepRunner {
 public:
  /// The command's result is of this `kind`, and has these `files`. The options outlive it.
  SweepRunner(const SweepOptions& options, std::string kind, std::vector<std::string> files);

  /// Returns whether every run has finished. If not, they have been submitted, or this process is a
  /// task that has done its share, and the command should end. Throws while an array is at work.
  bool finish(Sweep& sweep);

  /// For the command's result, once its sweeps have finished.
  ResultFolder& result_folder();

 private:
  /// It is open from the first call on, to keep other commands out.
  ResultFolder& folder();
  void tell_of_kept_runs() const;

  const SweepOptions& options_;
  std::string kind_;
  std::vector<std::string> files_;
  std::optional<ResultFolder> folder_;
  /// Of all the sweeps so far.
  std::size_t runs_ = 0;
  std::size_t kept_runs_ = 0;
  bool has_told_of_kept_runs_ = false;
};

/// Passes each notice on once, from any thread.
Notify once_each(Notify notify);

}  // namespace fairwarp
