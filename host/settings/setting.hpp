#pragma once

#include <string>

#include "kernels/core/message.hpp"

namespace fairwarp {

/// A `KEY=VALUE` that a run lays over a scheduler's own files.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// The part of a message that names a setting: `KEY=VALUE`, as the value of the option `set`.
inline Message set_option(const std::string& assignment) {
  return {{"set", assignment}, assignment};
}

}  // namespace fairwarp
