#pragma once

#include <cuda_runtime.h>

#include <string>

#include "kernels/gpu.hpp"

namespace fairwarp::cuda::device {

inline std::string describe(cudaError_t status) {
  return std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + ")";
}

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Left standing, the error would be blamed on the next launch too.
  throw DeviceError(std::string(call) + " failed: " + describe(status));
}

}  // namespace fairwarp::cuda::device
