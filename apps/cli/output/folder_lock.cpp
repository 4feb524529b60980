#include "apps/cli/output/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "host/text/input_error.hpp"

namespace fairwarp {

FolderLock::FolderLock(const std::filesystem::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  // Long enough for `offload` to publish a file while `offload --release` runs beside it.
  constexpr int kTries = 50;
  constexpr std::chrono::milliseconds kPause{20};
  for (int tries = 0; tries < kTries; ++tries) {
    // A file system without locks fails in another way, and is let through.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    std::this_thread::sleep_for(kPause);
  }
  close(descriptor_);
  throw InputError(fmt::format(
      "another fairwarp is writing in {}; wait for it, or name another folder", folder.string()));
}

FolderLock::~FolderLock() {
  close(descriptor_);
}

}  // namespace fairwarp
