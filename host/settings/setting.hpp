#pragma once

#include <string>

namespace fairwarp {

/// A `--set KEY=VALUE`.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

}  // namespace fairwarp
