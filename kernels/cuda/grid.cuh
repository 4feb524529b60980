#pragma once

// How work is spread over a launch. Grids are one-dimensional and capped, and kernels stride over
// their work with 64-bit indices, so no size meets a limit of the grid.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/core/stride.hpp"
#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/stream.hpp"
#include "kernels/cuda/tuning.hpp"

namespace fairwarp::cuda {

inline constexpr std::uint32_t kWarpThreads = 32;
inline constexpr std::uint32_t kWholeWarp = 0xffffffff;

struct Grid {
  std::uint32_t blocks;
  std::uint32_t threads;
};

/// The whole warps that `items` fill, but no more than `most` threads.
constexpr std::uint32_t threads_for(std::size_t items, std::uint32_t most) {
  const std::size_t warps = (std::max<std::size_t>(items, 1) + kWarpThreads - 1) / kWarpThreads;
  return static_cast<std::uint32_t>(std::min<std::size_t>(warps * kWarpThreads, most));
}

/// For a kernel that loops over tasks_of_block().
inline Grid block_per_task(std::size_t tasks, std::uint32_t threads) {
  const std::size_t most = device::machine().multiprocessors * kBlocksPerMultiprocessor;
  return {static_cast<std::uint32_t>(std::min(tasks, most)), threads};
}

/// For a kernel that loops over items_of_thread().
inline Grid thread_per_item(std::size_t items) {
  const std::uint32_t threads = threads_for(items, kItemThreads);
  return block_per_task((items + threads - 1) / threads, threads);
}

/// Queues a kernel, unless the grid is empty.
template <class... Params>
void launch_async(Stream& stream, Grid grid, void (*kernel)(Params...),
                  std::type_identity_t<Params>... arguments) {
  static_assert((std::is_trivially_copyable_v<Params> && ...));
  if (grid.blocks == 0) return;
  device::launch_async(stream.handle(), grid.blocks, grid.threads, kernel, arguments...);
}

/// Neighbouring threads get neighbouring items, so a warp's accesses to a column coalesce.
__device__ inline Stride<std::size_t> items_of_thread(std::size_t items) {
  return {std::size_t{blockIdx.x} * blockDim.x + threadIdx.x, std::size_t{gridDim.x} * blockDim.x,
          items};
}

__device__ inline Stride<std::size_t> tasks_of_block(std::size_t tasks) {
  return {blockIdx.x, gridDim.x, tasks};
}

/// This thread's part of [first, last), when its block shares out that range.
__device__ inline Stride<std::size_t> share_of_thread(std::size_t first, std::size_t last) {
  return {first + threadIdx.x, blockDim.x, last};
}

/// CUDA spells its 64-bit atomics with `long long`, which is another type than std::uint64_t.
__device__ inline unsigned long long* atomic_word(std::uint64_t& word) {
  return reinterpret_cast<unsigned long long*>(&word);
}

}  // namespace fairwarp::cuda
