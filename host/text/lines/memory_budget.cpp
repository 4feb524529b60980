#include "host/text/lines/memory_budget.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace fairwarp {
namespace {

std::uint64_t addresses_in_use() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

MemoryBudget::MemoryBudget() {
  rlimit cap{};
  if (getrlimit(RLIMIT_AS, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) return;
  used_before_ = std::min(addresses_in_use(), cap.rlim_cur);
  bytes_ = (cap.rlim_cur - used_before_) / 3;
}

bool MemoryBudget::is_spent() const {
  return bytes_ > 0 && addresses_in_use() > used_before_ + bytes_;
}

}  // namespace fairwarp
