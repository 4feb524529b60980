#include "apps/cli/offload/locks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>

#include "apps/cli/output/result_folder.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

ProcessLock::ProcessLock(int descriptor, const std::string& what) : descriptor_(descriptor) {
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), "cannot lock " + what);
}

ProcessLock::ProcessLock(ProcessLock&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

ProcessLock::~ProcessLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

// A socket's abstract name needs no folder that every user can write. Nothing listens on it.
ProcessLock ProcessLock::for_steering(const std::string& cluster) {
  const std::string name = "fairwarp-offload-" + cluster;
  ProcessLock lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), name);
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t letters = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + letters);
  if (bind(lock.descriptor_, reinterpret_cast<const sockaddr*>(&address), size) == 0) return lock;
  if (errno != EADDRINUSE)
    throw std::system_error(errno, std::generic_category(), "cannot lock " + name);
  throw InputError(fmt::format(
      "another `fairwarp offload` on this host is steering the cluster {}; stop it first",
      cluster));
}

ProcessLock ProcessLock::for_folder(const std::filesystem::path& folder) {
  make_folder(folder);
  const std::filesystem::path file = folder / ".lock";
  ProcessLock lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), file);
  if (flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK)
    throw std::system_error(errno, std::generic_category(), "cannot lock " + file.string());
  throw InputError(fmt::format(
      "--out {}: another `fairwarp offload` publishes there; stop it, or name another folder",
      folder.string()));
}

}  // namespace fairwarp
