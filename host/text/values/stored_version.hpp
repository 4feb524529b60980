#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "host/text/input_error.hpp"

namespace fairwarp {

/// For a file that fairwarp wrote and reads back. Throws InputError if it is of a later format.
inline void check_stored_version(std::string_view file, std::int64_t version,
                                 std::int64_t supported) {
  if (version <= supported) return;
  throw InputError(fmt::format(
      "{}: format_version is {}, and this fairwarp reads up to {}; use the fairwarp that wrote it",
      file, version, supported));
}

}  // namespace fairwarp
