#pragma once

// Puts a capture on disk.

#include <filesystem>

#include "apps/cli/capture/capture.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/output/unfinished.hpp"

namespace fairwarp {

/// A folder that gets a whole capture or stays as it was. It is opened before the cluster is asked,
/// so that a wrong path is found at once.
class CaptureFolder {
 public:
  /// Throws InputError if the folder cannot be written, or if a capture would replace files that no
  /// earlier capture put there, as it would in /etc/slurm.
  explicit CaptureFolder(const std::filesystem::path& path);

  /// Also removes what is left of an earlier capture.
  void save(const Capture& capture);

 private:
  ResultFolder folder_;
};

/// A capture in a private folder, which goes with this object or with the process.
class TemporaryCapture {
 public:
  explicit TemporaryCapture(const Capture& capture);

  const std::filesystem::path& path() const { return path_; }

 private:
  Unfinished unfinished_;
  std::filesystem::path path_;
};

}  // namespace fairwarp
