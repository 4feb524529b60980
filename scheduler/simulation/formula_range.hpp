#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "scheduler/simulation/formula.hpp"

namespace fairwarp {

/// How a value goes as some quantity grows. To rise or to fall includes to stay the same.
enum class Trend : std::uint8_t { kSteady, kRises, kFalls, kUnknown };

/// What is sure of a value. If it is not bounded, it may also be no number.
struct ValueRange {
  double least;
  double most;
  Trend trend = Trend::kSteady;

  bool is_bounded() const { return std::isfinite(least) && std::isfinite(most); }
};

/// What follows for a formula from the range and the trend of each variable. It holds in floating
/// point too, since rounding keeps order. It trusts the C library's rising functions to do so.
///
/// With `wait` rising from 0 to 120 and `limit` steady at 60, `wait / limit` rises from 0 to 2.
ValueRange range_of(std::span<const FormulaTerm> terms, std::span<const ValueRange> variables);

}  // namespace fairwarp
