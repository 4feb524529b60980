#include "kernels/core/workers.hpp"

#include <oneapi/tbb/info.h>
#include <sys/resource.h>

#include <algorithm>
#include <limits>

#ifdef FAIRWARP_SANITIZES_THREADS
#include <atomic>
#include <thread>
#include <vector>
#else
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

namespace fairwarp {
namespace {

unsigned cores() {
  return static_cast<unsigned>(tbb::info::default_concurrency());
}

/// With its stack and the C library's heap for it, a thread reserves 72 MiB of addresses. Under
/// `ulimit -v`, threads get about a quarter of those there are.
unsigned threads_with_room() {
  constexpr rlim_t kAddressesForThread = rlim_t{256} << 20;
  rlimit addresses{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return static_cast<unsigned>(std::clamp<rlim_t>(addresses.rlim_cur / kAddressesForThread, 1,
                                                  std::numeric_limits<unsigned>::max()));
}

}  // namespace

#ifdef FAIRWARP_SANITIZES_THREADS

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB, and suppressing its
// reports would hide real races. Plain threads take its place.
struct Workers::Pool {};

void Workers::run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> team;
  for (unsigned member = 0; member < threads_; ++member) {
    team.emplace_back([&] {
      for (std::size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) task(i);
    });
  }
}

#else

struct Workers::Pool : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

void Workers::run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (!pool_) pool_ = std::make_unique<Pool>(static_cast<int>(std::min(threads_, cores())));
  pool_->execute([&] { tbb::parallel_for(std::size_t{0}, count, task); });
}

#endif

unsigned thread_count(unsigned threads) {
  return std::min(threads == 0 ? cores() : threads, threads_with_room());
}

Workers::Workers(unsigned threads) : threads_(thread_count(threads)) {}

Workers::~Workers() = default;

}  // namespace fairwarp
