#pragma once

#include <filesystem>

namespace fairwarp {

/// Keeps other writers out of a folder for as long as it lives.
class FolderLock {
 public:
  /// Waits a moment for another holder, and then throws InputError.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace fairwarp
