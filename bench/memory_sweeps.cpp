// How fast this machine moves memory, which puts a floor under every pass.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>

#include "kernels/core/huge_pages.hpp"

namespace fairwarp {
namespace {

/// Reads and rewrites an array far larger than the caches. It counts both directions, as the
/// passes' traffic does.
void memory_traffic(benchmark::State& state) {
  constexpr std::size_t kBytes = std::size_t{512} << 20;
  HugePageVector<std::uint64_t> words(kBytes / sizeof(std::uint64_t), 0);
  while (state.KeepRunning()) {
    for (std::uint64_t& word : words) ++word;
    benchmark::DoNotOptimize(words.data());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(2 * kBytes));
}

BENCHMARK(memory_traffic)->Threads(1)->Threads(2)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fairwarp
