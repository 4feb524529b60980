#pragma once

#include <cstddef>

namespace fairwarp::classic {

/// Children of a node of the ShapeBacklog, at most 32. No other value was measured.
inline constexpr std::size_t kBacklogFanOut = 16;

/// The most times in one block of Expiries. No other value was measured.
inline constexpr std::size_t kExpiryBlock = 128;

/// How many of the newest lines a job may join under an order. No other value was measured.
inline constexpr std::size_t kLinesSearched = 256;

}  // namespace fairwarp::classic
