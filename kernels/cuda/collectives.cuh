#pragma once

// Reductions and a scan over a block of at most kItemThreads. Every thread calls them together.
// They order no memory but their own: a block of one warp passes no barrier here.

#include <array>
#include <cstdint>

#include "kernels/cuda/grid.cuh"

namespace fairwarp::cuda {

static_assert(kSearchThreads <= kItemThreads);

/// Takes each warp's `value` from its last lane, and returns warp i's to lane i of every warp.
/// Lanes that have no such warp get 0.
__device__ inline std::uint32_t value_of_each_warp(std::uint32_t value) {
  __shared__ std::array<std::uint32_t, kItemThreads / kWarpThreads> values;
  const std::uint32_t lane = threadIdx.x % kWarpThreads;
  if (lane == kWarpThreads - 1) values[threadIdx.x / kWarpThreads] = value;
  __syncthreads();  // Publishes every warp's value.
  const std::uint32_t result = lane < blockDim.x / kWarpThreads ? values[lane] : 0;
  __syncthreads();  // All have read, so the next call may write.
  return result;
}

__device__ inline std::uint32_t block_sum(std::uint32_t value) {
  value = __reduce_add_sync(kWholeWarp, value);
  if (blockDim.x == kWarpThreads) return value;
  return __reduce_add_sync(kWholeWarp, value_of_each_warp(value));
}

__device__ inline std::uint32_t block_max(std::uint32_t value) {
  value = __reduce_max_sync(kWholeWarp, value);
  if (blockDim.x == kWarpThreads) return value;
  return __reduce_max_sync(kWholeWarp, value_of_each_warp(value));
}

__device__ inline std::uint32_t block_or(std::uint32_t bits) {
  bits = __reduce_or_sync(kWholeWarp, bits);
  if (blockDim.x == kWarpThreads) return bits;
  return __reduce_or_sync(kWholeWarp, value_of_each_warp(bits));
}

__device__ inline std::uint32_t block_min(std::uint32_t value) {
  return ~block_max(~value);
}

/// The sum of the values of this lane and those before it.
__device__ inline std::uint32_t warp_inclusive_sum(std::uint32_t value) {
  for (std::uint32_t distance = 1; distance < kWarpThreads; distance *= 2) {
    const std::uint32_t below = __shfl_up_sync(kWholeWarp, value, distance);
    if (threadIdx.x % kWarpThreads >= distance) value += below;
  }
  return value;
}

/// The sum of the values of the threads before this one.
__device__ inline std::uint32_t block_exclusive_sum(std::uint32_t value) {
  const std::uint32_t lane = threadIdx.x % kWarpThreads;
  const std::uint32_t through = warp_inclusive_sum(value);
  if (blockDim.x == kWarpThreads) return through - value;
  const std::uint32_t warp_total = value_of_each_warp(through);
  const bool is_earlier_warp = lane < threadIdx.x / kWarpThreads;
  return __reduce_add_sync(kWholeWarp, is_earlier_warp ? warp_total : 0) + through - value;
}

}  // namespace fairwarp::cuda
