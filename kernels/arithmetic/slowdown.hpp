#pragma once

#include <algorithm>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// How many times as long a job took as it ran, and at least 1. A run counts as at least 10 s,
/// which keeps jobs of a few seconds from dominating a mean.
FAIRWARP_HOST_DEVICE inline double bounded_slowdown(Duration wait, Duration run) {
  const auto counted = static_cast<double>(std::max(run, Duration{10}).count());
  return std::max(1.0, static_cast<double>((wait + run).count()) / counted);
}

}  // namespace fairwarp
