#pragma once

#include <cstddef>

namespace fairwarp::classic {

/// Children of a node of the ShapeBacklog, at most 32. No other value was measured.
inline constexpr std::size_t kBacklogFanOut = 16;

/// How many places conservative opens in its queue when a cohort parts. No other value was
/// measured.
inline constexpr std::size_t kCohortGap = 16;

/// How far HoleBounds follows a hole back. On RICC 4 and 16 were alike, 128 took a tenth longer,
/// and no limit a third.
inline constexpr std::size_t kSlicesMeasuredBack = 8;

}  // namespace fairwarp::classic
