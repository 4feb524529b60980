#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/backend.hpp"

namespace fairwarp {

struct CalibrateOptions {
  /// Of a priority pass, in queue entries plus associations. Probes go up to a 64th of it.
  std::uint32_t largest = 1 << 24;
  Execution execution;
};

/// One size, timed on both back ends.
struct Race {
  std::uint32_t size;
  double cpu_s;
  double gpu_s;
};

/// The smallest of ascending sizes from which the GPU wins every time.
std::optional<std::uint32_t> break_even(std::span<const Race> races);

/// Prints the races as comments, and the thresholds of `--backend auto` as shell commands.
void run_calibrate(const CalibrateOptions& options);

}  // namespace fairwarp
