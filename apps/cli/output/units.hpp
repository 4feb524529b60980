#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/core/types.hpp"

namespace fairwarp {

enum class Unit : std::uint8_t { kNumber, kSeconds, kShare, kInstant };

/// In the one unit that suits it: `45 s`, `12 min`, `3.5 h`, `14.2 days`.
std::string readable_time(Duration time);

/// For a person: `12 min`, `87.5%`, `3.14`, `1250`. NaN is `-`.
std::string readable(double value, Unit unit);

/// `1 job` or `2 jobs`.
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace fairwarp
