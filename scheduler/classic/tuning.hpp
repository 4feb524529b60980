#pragma once

#include <cstddef>

namespace fairwarp::classic {

/// Children of a node of the ShapeBacklog, at most 32. No other value was measured.
inline constexpr std::size_t kBacklogFanOut = 16;

/// The most times in one block of Expiries. No other value was measured.
inline constexpr std::size_t kExpiryBlock = 128;

}  // namespace fairwarp::classic
