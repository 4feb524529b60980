#pragma once

// The twin of the device layer's launch.cuh, which the include path puts in its place. It gives a
// host compiler the part of CUDA C++ that the kernels use: one-dimensional launches of whole warps,
// collectives with a full mask, and shared arrays of a fixed size.

#include <bit>
#include <cassert>
#include <cstdint>
#include <type_traits>

#include "kernels/cuda/device/runtime.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/emulator/fibers.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
#define __global__
#define __device__
#define __launch_bounds__(...)
// One block runs at a time.
#define __shared__ static

#define threadIdx (::fairwarp::emulator::position().thread)
#define blockIdx (::fairwarp::emulator::position().block)
#define blockDim (::fairwarp::emulator::position().threads)
#define gridDim (::fairwarp::emulator::position().blocks)

inline void __syncthreads(fairwarp::emulator::Site site = {}) {
  fairwarp::emulator::meet({fairwarp::emulator::Collective::kBarrier, site});
}

/// The emulator has it only for a block of one warp.
inline void __syncwarp(fairwarp::emulator::Site site = {}) {
  assert(blockDim.x == 32);
  __syncthreads(site);
}

inline unsigned __reduce_add_sync(unsigned mask, unsigned value,
                                  fairwarp::emulator::Site site = {}) {
  return fairwarp::emulator::meet({fairwarp::emulator::Collective::kSum, site, mask, value});
}

inline unsigned __reduce_max_sync(unsigned mask, unsigned value,
                                  fairwarp::emulator::Site site = {}) {
  return fairwarp::emulator::meet({fairwarp::emulator::Collective::kMaximum, site, mask, value});
}

inline unsigned __reduce_or_sync(unsigned mask, unsigned value,
                                 fairwarp::emulator::Site site = {}) {
  return fairwarp::emulator::meet({fairwarp::emulator::Collective::kOr, site, mask, value});
}

inline unsigned __reduce_min_sync(unsigned mask, unsigned value,
                                  fairwarp::emulator::Site site = {}) {
  return ~__reduce_max_sync(mask, ~value, site);
}

inline int __any_sync(unsigned mask, int holds, fairwarp::emulator::Site site = {}) {
  return static_cast<int>(__reduce_or_sync(mask, holds != 0 ? 1 : 0, site));
}

inline unsigned __shfl_up_sync(unsigned mask, unsigned value, unsigned distance,
                               fairwarp::emulator::Site site = {}) {
  return fairwarp::emulator::meet(
      {fairwarp::emulator::Collective::kShuffleUp, site, mask, value, distance});
}

inline int __popcll(unsigned long long bits) {
  return std::popcount(bits);
}

// As on a GPU, an atomic orders nothing but itself.

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

template <class T>
T atomicAnd(T* address, std::type_identity_t<T> value) {
  return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
}

template <class T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}
// NOLINTEND(readability-identifier-naming)

namespace fairwarp::cuda::device {

template <class... Params>
void launch_async(StreamHandle stream, std::uint32_t blocks, std::uint32_t threads,
                  void (*kernel)(Params...), Params... arguments) {
  emulator::queue_kernel(stream, blocks, threads, [=] { kernel(arguments...); });
}

}  // namespace fairwarp::cuda::device
