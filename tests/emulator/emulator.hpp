#pragma once

// A stand-in for the GPU, behind the device layer of kernels/cuda/device. New memory holds junk,
// and queued work is put off until the host waits. So a read of unwritten memory, a result read too
// early and a staging buffer reused too soon all give wrong answers here.

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::emulator {

struct Counters {
  /// The host's calls that start a kernel, a device-wide algorithm or a graph.
  std::size_t launches = 0;
  /// Kernels and device-wide algorithms, in graphs too. CUB takes several kernels for each of the
  /// latter.
  std::size_t kernels = 0;
  std::size_t graphs_recorded = 0;
  /// On the device or pinned.
  std::size_t allocations = 0;
  std::size_t bytes_to_device = 0;
  std::size_t bytes_to_host = 0;
  /// Of those two, the copies that are free to run at the same time as some kernel.
  std::size_t bytes_beside_kernels = 0;
  std::size_t waits = 0;
  /// Calls of device::machine(), the first of which would start CUDA.
  std::size_t inspections = 0;
};

/// Returns the counts since the last call.
Counters take_counters();

enum class Fault {
  kNone,
  /// Flips a bit in every copy to the host of at least 64 bytes.
  kWrongResults,
  kFailingLaunches,
};

void plant(Fault fault);

/// What device::machine() reports, for a test to change.
cuda::device::Machine& machine();

// For the twin of the device layer.
void queue_kernel(cuda::device::StreamHandle stream, std::uint32_t blocks, std::uint32_t threads,
                  std::function<void()> kernel);
void queue_algorithm(cuda::device::StreamHandle stream, std::function<void()> algorithm);
void fill_with_junk(void* address, std::size_t bytes);

}  // namespace fairwarp::emulator
