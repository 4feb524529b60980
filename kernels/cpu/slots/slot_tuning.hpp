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

/// How many gaps a probe of promises filters at a time, since it may end after any. Not measured.
inline constexpr std::size_t kGapsPerFilter = 256;

/// The requests that a thread probes at a time. A batch of no more starts no thread. That many
/// take about 0.4 ms; other values were not measured.
inline constexpr std::size_t kProbesPerTask = 1024;

/// About so many requests of a large probe share a bucket. Not measured.
inline constexpr std::size_t kProbesPerBucket = 128;

/// Reservations are made node by node if that visits no more nodes than this for each of their
/// runs. A run costs some 200 ns, and a node under 1.
inline constexpr std::size_t kNodesPerReservedRun = 256;

}  // namespace fairwarp::cpu::tuning
