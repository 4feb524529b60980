#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include "host/site/site.hpp"

namespace fairwarp {

/// The jobs whose site factor is fairwarp's, each with the one that it had before. A job is written
/// down before it is updated, so the file has every steered job whenever the process ends.
class SteeredJobs {
 public:
  /// Reads the file, if there is one. Throws InputError if it is damaged, or of another version.
  explicit SteeredJobs(std::filesystem::path file);

  const std::filesystem::path& file() const { return file_; }
  std::size_t size() const { return originals_.size(); }
  /// Nothing if the job is not steered.
  std::optional<std::int32_t> original_factor(const CapturedJob& job) const;

  /// Forgets the jobs that are gone, and learns of tasks that have left a steered array.
  void follow(const Site& site);
  /// A job that is already steered stays as it is.
  void add(const CapturedJob& job);
  void remove(const CapturedJob& job) { originals_.erase(job.raw_number); }
  void save() const;

 private:
  std::filesystem::path file_;
  /// By raw number.
  std::map<std::int64_t, std::int32_t> originals_;
  /// By array, the tasks that have a record of their own and are not steered, with their factors.
  std::map<std::int64_t, std::map<std::int64_t, std::int32_t>> separate_tasks_;
};

}  // namespace fairwarp
