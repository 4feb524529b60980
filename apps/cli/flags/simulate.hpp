#pragma once

#include <span>
#include <string>

#include "apps/cli/commands/simulate.hpp"

namespace fairwarp {

/// What `fairwarp simulate` would make of these arguments. Bad usage is an InputError.
SimulateOptions read_simulate_flags(std::span<const std::string> arguments, const Notify& notify);

}  // namespace fairwarp
