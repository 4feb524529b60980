#pragma once

#include <optional>
#include <string>

namespace fairwarp {

/// Runs every pass on a small seeded case, on the GPU and in the reference. Returns the first
/// difference or CUDA error, or nothing if all agree. A GPU must be available.
std::optional<std::string> cuda_self_check();

}  // namespace fairwarp
