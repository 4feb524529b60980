#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// When a node will have room for some job, in epoch seconds that are clamped to 32 bits.
using ReadyTime = std::uint32_t;
inline constexpr ReadyTime kReadyNow = 0;
inline constexpr ReadyTime kNeverReady = 0xffffffff;

/// Two instants keep their order, or become equal. Neither of the two constants is ever returned.
inline ReadyTime ready_time(Instant time) {
  return static_cast<ReadyTime>(std::clamp<std::int64_t>(epoch_seconds(time), 1, kNeverReady - 1));
}

/// Clears the bit of each node that is not ready by `time`, and counts the bits that remain.
/// `words` are those of a NodeSet, and `ready` has 64 times for each of them.
std::uint32_t keep_ready(std::span<const ReadyTime> ready, ReadyTime time,
                         std::span<std::uint64_t> words);

/// The soonest time of those nodes, or kNeverReady if there are none.
ReadyTime soonest_ready(std::span<const ReadyTime> ready, std::span<const std::uint64_t> words);

}  // namespace fairwarp
