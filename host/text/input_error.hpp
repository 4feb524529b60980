#pragma once

#include <stdexcept>

namespace fairwarp {

/// The user's file, flag or setting is wrong. The message is one line: where, what was found, and
/// what to try.
class InputError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace fairwarp
