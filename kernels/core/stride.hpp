#pragma once

#include "kernels/core/types.hpp"

namespace fairwarp {

/// The indices next, next + step, ... below limit, for a range-based loop.
template <class Index>
struct Stride {
  Index next;
  Index step;
  Index limit;

  struct End {};
  FAIRWARP_HOST_DEVICE Stride begin() const { return *this; }
  FAIRWARP_HOST_DEVICE End end() const { return {}; }
  FAIRWARP_HOST_DEVICE Index operator*() const { return next; }
  FAIRWARP_HOST_DEVICE void operator++() { next += step; }
  FAIRWARP_HOST_DEVICE bool operator!=(End /*end*/) const { return next < limit; }
};

}  // namespace fairwarp
