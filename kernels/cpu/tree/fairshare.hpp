#pragma once

#include <cstdint>

#include "kernels/arithmetic/level_fairshare.hpp"

namespace fairwarp::cpu {

/// Every association's fairshare factor, by AssocId: as Fair Tree ranks if `ranks` is set, else as
/// `factors`. Scoring looks them up at random, and ranks take half the cache.
struct FairshareView {
  const std::uint32_t* ranks = nullptr;
  /// At least 1, and 1 with `factors`.
  std::uint32_t users = 1;
  const double* factors = nullptr;

  double operator[](std::uint32_t assoc) const {
    return ranks != nullptr ? rank_factor(ranks[assoc], users) : factors[assoc];
  }
};

}  // namespace fairwarp::cpu
