#pragma once

// The sizes that tune the slot search. None changes a result. The measurements are the sweeps in
// bench/ on one core of a shared AMD Zen 3, where runs differ by up to a half.

#include <cstddef>
#include <cstdint>

namespace fairwarp::cpu::tuning {

/// The most gaps in a block of a GapList. With 16, a plan of 10,000 jobs took twice as long as with
/// 32 or 64. With 64, a cycle made job by job took longer.
inline constexpr std::uint32_t kGapsPerBlock = 32;

/// How full a reset makes the blocks, so that the first edits split none. Not measured.
inline constexpr std::uint32_t kGapsPerNewBlock = kGapsPerBlock * 3 / 4;

/// The requests that a thread probes at a time. A batch of no more starts no thread. That many
/// take about 0.4 ms; other values were not measured.
inline constexpr std::size_t kProbesPerTask = 1024;

}  // namespace fairwarp::cpu::tuning
