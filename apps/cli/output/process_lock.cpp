#include "apps/cli/output/process_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <system_error>
#include <thread>
#include <utility>

#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

[[noreturn]] void fail_to_lock(const std::string& what) {
  const std::error_code cause(errno, std::generic_category());
  throw std::system_error(cause, "cannot lock " + what);
}

}  // namespace

ProcessLock::ProcessLock(ProcessLock&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

ProcessLock::~ProcessLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

ProcessLock ProcessLock::on_path(const std::filesystem::path& path, const std::string& refusal) {
  // NFS locks a file only if it is open for writing. A folder may be writable and yet not readable.
  const bool is_folder = is_directory(path);
  ProcessLock lock(open(path.c_str(), (is_folder ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0600));
  if (lock.descriptor_ < 0 && !is_folder) fail_to_lock(path);
  // The wait lets `offload` publish a file while `offload --release` runs beside it.
  constexpr int kTries = 50;
  constexpr std::chrono::milliseconds kPause{20};
  for (int tries = 0; tries < kTries; ++tries) {
    if (flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return lock;
    std::this_thread::sleep_for(kPause);
  }
  throw InputError(refusal);
}

// The name is that of an abstract socket, on which nothing listens.
ProcessLock ProcessLock::on_name(const std::string& name, const std::string& refusal) {
  ProcessLock lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (lock.descriptor_ < 0) fail_to_lock(name);
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t letters = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + letters);
  if (bind(lock.descriptor_, reinterpret_cast<const sockaddr*>(&address), size) == 0) return lock;
  if (errno != EADDRINUSE) fail_to_lock(name);
  throw InputError(refusal);
}

}  // namespace fairwarp
