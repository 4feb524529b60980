#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

#include "apps/cli/bench_cases/bench_case.hpp"

namespace fairwarp {

/// Sorted. A first run, which is not counted, sizes the buffers and warms the caches.
inline std::vector<double> time_runs(BenchCase& bench_case, unsigned runs) {
  std::vector<double> seconds;
  for (unsigned run = 0; run <= runs; ++run) {
    bench_case.prepare();
    const auto begin = std::chrono::steady_clock::now();
    bench_case.run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
    if (run > 0) seconds.push_back(elapsed.count());
  }
  std::ranges::sort(seconds);
  return seconds;
}

inline double median_of(std::span<const double> sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace fairwarp
