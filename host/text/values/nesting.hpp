#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "host/text/input_error.hpp"

namespace fairwarp {

/// Values inside values are walked by recursion, so a file without a bound could use up the stack.
inline void check_nesting(std::int64_t depth, std::string_view file) {
  constexpr std::int64_t kDeepest = 1'000;
  if (depth > kDeepest) {
    throw InputError(fmt::format("{} nests values over the limit of {} deep", file, kDeepest));
  }
}

}  // namespace fairwarp
