#pragma once

// The largest input that is accepted; docs/limits.md states it for users. Input is checked against
// these once, so that nothing after it has to mind overflow.

#include <cstdint>

#include "kernels/core/types.hpp"

namespace fairwarp {

inline constexpr std::uint32_t kMaxNodes = 1U << 24;
inline constexpr std::uint32_t kMaxProcs = (1U << 31) - 1;
inline constexpr std::uint32_t kMaxRecords = 100'000'000;

// What a few bytes can stand for is refused before it fills 1 GiB.
inline constexpr std::uint32_t kMaxNamedNodes = 1U << 20;
inline constexpr std::uint32_t kMaxNodeNameBytes = 255;
inline constexpr std::uint32_t kMaxAssociations = 1U << 21;
/// Of accounts below root. Full names and indents grow with its square.
inline constexpr std::uint32_t kMaxTreeDepth = 1'000;
/// Of a file of settings, with all that it includes.
inline constexpr std::uint32_t kMaxSettingsLines = 2'000'000;

/// Of a submit time, a wait, a run time or a time limit: 136 years.
inline constexpr std::int64_t kMaxSeconds = (std::int64_t{1} << 32) - 1;

static_assert(at_second((kMaxRecords + 1) * kMaxSeconds) < kNever,
              "even jobs that run one after another must end");

}  // namespace fairwarp
