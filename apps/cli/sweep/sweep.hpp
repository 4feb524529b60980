#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/results/comparison.hpp"
#include "apps/cli/sweep/grid.hpp"

namespace fairwarp {

/// A grid's runs, each with a folder under `runs/`. A folder's name has a hash of the workload, the
/// scenario and the program's version in it, so one that is whole is that run's result. Runs are
/// numbered by point, and then by repeat.
class Sweep {
 public:
  struct SweepPlan {
    std::vector<GridPoint> points;
    /// Above one, each has its own seed and jitter.
    std::uint32_t repeats = 1;
    /// What the workload was read from, and how.
    std::vector<std::filesystem::path> inputs;
    std::vector<std::string> input_flags;
    /// Those that reading it gave.
    std::vector<std::string> notices;
    std::filesystem::path out;
    /// If so, not even a point's first repeat has jobs.csv and a report.
    bool is_brief = false;
    /// Its threads are shared out, one to a run. Several may notify at once.
    Execution execution;
  };

  Sweep(Workload workload, SweepPlan plan);

  std::size_t size() const { return runs_.size(); }
  /// Equal for sweeps with the same runs in the same order.
  std::string identity() const;

  /// Reads those of the runs that have finished, and returns the others.
  std::vector<std::size_t> unfinished(std::span<const std::size_t> runs);

  // Each of these throws the error of its first run that fails, with the point's label.

  /// Sets up a simulation of each point that these runs belong to, and gives its notices.
  void validate(std::span<const std::size_t> runs);
  /// After a failure no run begins, and those that have begun finish.
  void run(std::span<const std::size_t> runs);

  /// Every run has finished.
  std::vector<Variant> take_variants();
  /// The folder of each run.
  Table index() const;

 private:
  struct PlannedRun {
    std::size_t point = 0;
    std::uint32_t repeat = 0;
    std::vector<ScenarioLine> lines;
    /// Under `out`.
    std::filesystem::path folder;
    std::optional<RunResult> result;
  };

  template <class Work>
  void for_each_run(std::span<const std::size_t> runs, const Work& work) const;

  Workload workload_;
  SweepPlan plan_;
  std::vector<PlannedRun> runs_;
  /// The notices that validate() has given, which the runs do not give again.
  std::set<std::string> given_;
};

}  // namespace fairwarp
