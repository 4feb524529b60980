#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::cuda {
namespace {

std::string dotted(int major, int minor) {
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string cuda_version(int version) {
  return "CUDA " + dotted(version / 1000, version % 1000 / 10);
}

}  // namespace

std::optional<std::string> why_unavailable() {
  const device::Machine& machine = device::machine();
  if (machine.driver_version == 0) return "no NVIDIA driver is installed";
  // Within a major version, a newer runtime works with an older driver.
  if (machine.driver_version / 1000 < machine.runtime_version / 1000) {
    return "the NVIDIA driver supports " + cuda_version(machine.driver_version) +
           ", and this fairwarp was built with " + cuda_version(machine.runtime_version);
  }
  if (!machine.failure.empty()) return "CUDA does not start: " + machine.failure;
  if (machine.card.empty()) return "the NVIDIA driver finds no GPU";
  if (!machine.has_code) {
    return "the " + machine.card + " (compute capability " +
           dotted(machine.compute_capability / 10, machine.compute_capability % 10) +
           ") is older than the cards that this fairwarp was built for";
  }
  return std::nullopt;
}

int current_device() {
  return device::machine().ordinal;
}

std::string device_name() {
  return device::machine().card;
}

}  // namespace fairwarp::cuda
