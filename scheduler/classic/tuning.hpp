#pragma once

#include <cstddef>

namespace fairwarp::classic {

/// Children of a node of the ShapeBacklog, at most 32. No other value was measured.
inline constexpr std::size_t kBacklogFanOut = 16;

/// How many places conservative opens in its queue when a cohort parts. No other value was measured.
inline constexpr std::size_t kCohortGap = 16;

}  // namespace fairwarp::classic
