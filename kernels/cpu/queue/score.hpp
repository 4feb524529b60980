#pragma once

#include "kernels/core/workers.hpp"
#include "kernels/cpu/queue/queue.hpp"
#include "kernels/cpu/tree/fairshare.hpp"

namespace fairwarp::cpu {

/// Pass 3, as PriorityPasses::score().
void score(ResidentQueue& queue, FairshareView fairshare, Instant now, EntryId first,
           Workers& workers);

}  // namespace fairwarp::cpu
