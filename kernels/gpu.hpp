#pragma once

// What the layers above the kernels may know of the GPU.

#include <optional>
#include <stdexcept>
#include <string>

namespace fairwarp {

/// A CUDA call or a kernel failed. The object that threw it can only be destroyed.
class DeviceError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string gpu_failure_notice(const DeviceError& error) {
  return std::string("the GPU failed, so the CPU does its work: ") + error.what();
}

namespace cuda {

/// Why no GPU can be used, or nothing if one can. Ask before making any of its passes.
std::optional<std::string> why_unavailable();

/// CUDA's number for the calling thread's device. What is made on a thread lives there, and is used
/// only by threads that have the same device.
int current_device();

/// The card that does the work. Record it with any figure: the tests' emulator names itself here.
std::string device_name();

/// These environment variables replace the sizes from which `auto` takes the GPU. The second stands
/// for both the nodes and the requests of a probe.
inline constexpr const char* kPriorityItemsVariable = "FAIRWARP_GPU_PRIORITY_ITEMS";
inline constexpr const char* kProbeSizeVariable = "FAIRWARP_GPU_PROBE_SIZE";

}  // namespace cuda
}  // namespace fairwarp
