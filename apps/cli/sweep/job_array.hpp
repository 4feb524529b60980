#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fairwarp {

/// The Slurm job array of a sweep. A task is the sweep's own command line, run again with
/// `--array-task`, so every node must see the program, the inputs and the results at the same
/// paths.
class JobArray {
 public:
  /// Slurm's default MaxArraySize allows so many. Run i belongs to task i % kMostTasks.
  static constexpr std::size_t kMostTasks = 1'000;

  explicit JobArray(const std::filesystem::path& out);

  /// Where the tasks' messages go.
  const std::filesystem::path& logs() const { return folder_; }
  bool was_submitted() const;
  /// Its job id, if a task is still in the queue. Throws InputError if squeue fails.
  std::optional<std::string> queued_job() const;

  /// Submits the tasks of these runs, and returns the job id. Each is told the sweep's `identity`.
  /// Throws InputError if sbatch fails.
  std::string submit(std::span<const std::size_t> runs, const std::string& identity) const;

  /// Within a task, its share of so many runs.
  static std::vector<std::size_t> runs_of_this_task(std::size_t runs);

 private:
  std::filesystem::path folder_;
  /// Tells it from the user's other jobs.
  std::string name_;
};

}  // namespace fairwarp
