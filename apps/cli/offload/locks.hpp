#pragma once

#include <filesystem>
#include <string>

namespace fairwarp {

/// Something that one process has at a time. The kernel takes it back however the process ends, so
/// none is ever stale. Both throw InputError if another process has it.
class ProcessLock {
 public:
  /// The right to set a cluster's site factors from this host, whichever user or folder is used.
  static ProcessLock for_steering(const std::string& cluster);
  /// The right to publish in a folder, which is made if need be.
  static ProcessLock for_folder(const std::filesystem::path& folder);

  ProcessLock(ProcessLock&& other) noexcept;
  ProcessLock& operator=(ProcessLock&&) = delete;
  ~ProcessLock();

 private:
  ProcessLock(int descriptor, const std::string& what);

  int descriptor_;
};

}  // namespace fairwarp
