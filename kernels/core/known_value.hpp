#pragma once

#include <cassert>

namespace fairwarp {

/// The value of an optional that an invariant keeps set, where no test nearby shows it.
template <class Optional>
auto& known_value(Optional& optional) {
  assert(optional.has_value());
  return *optional;
}

}  // namespace fairwarp
