#pragma once

// These numbers change speed, never a result. The measurements are from an H100 beside 16 cores of
// a Xeon; see docs/gpu.md. A number without one has not been tuned.

#include <cstddef>
#include <cstdint>

namespace fairwarp::cuda {

// When `auto` takes a GPU. Starting CUDA takes 0.3 s, which the work must pay for.

/// Queue entries plus associations. The GPU wins from 31,000, but here first saves 10 ms a pass.
inline constexpr std::size_t kAutoPriorityItems = 4'000'000;
/// Requests in one probe, and the nodes of the cluster. No size pays: at 100,000 on 160,000 the GPU
/// takes six times as long as the cores, and it must first be sent the map.
inline constexpr std::size_t kAutoProbeSize = SIZE_MAX;
/// Members of an ensemble, and their jobs in all, for each core that may be used instead. A warp
/// takes about 14 times as long over a member as a core, which runs so many jobs in half a second.
inline constexpr std::size_t kAutoEnsembleMembers = 32;
inline constexpr std::size_t kAutoEnsembleJobs = 2'000'000;

/// The largest block of a kernel whose threads own items.
inline constexpr std::uint32_t kItemThreads = 256;
/// The largest block of the slot search. Each step of a search ends in a barrier, and most requests
/// are settled by the first words of a bitmap.
inline constexpr std::uint32_t kSearchThreads = 128;
/// The most blocks in a launch, for each multiprocessor. Beyond that a block takes several turns.
inline constexpr std::uint32_t kBlocksPerMultiprocessor = 32;

/// The pinned memory that uploads pass through. The host waits only when it is full.
inline constexpr std::size_t kStagingBytes = std::size_t{4} << 20;
/// Queue entries, or requests of a probe, that travel together while the piece before is worked on.
inline constexpr std::size_t kRowsPerPiece = 16'384;

/// Sizes are padded to this many steps between powers of two, and to a multiple of it. A longer
/// step wastes more threads, and lets a graph serve a growing queue for longer.
inline constexpr std::size_t kPaddingSteps = 32;
/// The shapes of priority pass whose graphs are kept.
inline constexpr std::size_t kGraphsKept = 8;

/// The most siblings that are put in order by comparing each with all.
inline constexpr std::uint32_t kComparedSiblings = 256;

/// The first k of the order are narrowed down to this many times k before they are sorted.
inline constexpr std::size_t kOrderSurplus = 4;

/// Requests that a plan probes together. The bounds of a longer batch go stale before their turn.
inline constexpr std::size_t kPlanBatch = 64;

/// The warps of an ensemble on each multiprocessor. With 24 it took 16% longer, and with 16 39%. No
/// more blocks fit, and the kernel has just the 64 registers that this leaves.
inline constexpr std::uint32_t kEnsembleWarps = 32;
/// The same for orders with fairshare, whose kernel needs more registers.
inline constexpr std::uint32_t kFairshareWarps = 16;
/// The largest tree of such an order. Each warp takes 36 bytes for an association.
inline constexpr std::uint32_t kEnsembleAssociations = 16'384;
/// A warp's room: for lines of waiting jobs, for the columns of each, and for running jobs. The
/// counts are odd multiples of 32, so that columns do not share their places in the cache.
inline constexpr std::uint32_t kEnsembleLines = 1056;
inline constexpr std::uint32_t kEnsembleColumns = 32;
inline constexpr std::uint32_t kEnsembleRunning = 2080;

}  // namespace fairwarp::cuda
