#pragma once

#include <filesystem>
#include <string>

namespace fairwarp {

/// A lock that one process holds at a time. The kernel takes it back however the process ends, so
/// none is ever stale. If another process holds it, InputError is thrown with the text `refusal`.
class ProcessLock {
 public:
  /// Locks a folder, or a file, which is made if need be. It waits a second for another holder. On
  /// a file system without locks it succeeds, and keeps nobody out.
  static ProcessLock on_path(const std::filesystem::path& path, const std::string& refusal);
  /// Locks a name against all users of this host, who may have no folder in common.
  static ProcessLock on_name(const std::string& name, const std::string& refusal);

  ProcessLock(ProcessLock&& other) noexcept;
  ProcessLock& operator=(ProcessLock&&) = delete;
  ~ProcessLock();

 private:
  explicit ProcessLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace fairwarp
