#pragma once

#include <cstddef>
#include <span>

#include "kernels/cuda/queue.hpp"
#include "kernels/cuda/stream.hpp"

namespace fairwarp::cuda {

/// Those of PriorityPasses::score().
struct ScoreArguments {
  Instant now;
  std::size_t first;
};

/// Pass 3. `fairshare`, by AssocId, and `arguments` are on the device.
void score_async(Stream& stream, DeviceQueue& queue, std::span<const double> fairshare,
                 const ScoreArguments* arguments);

}  // namespace fairwarp::cuda
