#pragma once

#include <functional>

#include "kernels/core/message.hpp"

namespace fairwarp {

/// Takes one line that the user should see but that does not stop the work. Only apps/ prints.
/// A function that passes notices on takes a Message, so that they keep their options.
using Notify = std::function<void(const Message&)>;

inline void say_nothing(const Message& /*notice*/) {}

}  // namespace fairwarp
