#pragma once

#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Parses the arguments and runs the subcommand, or prints help. Bad usage is an InputError.
void run_command_line(int argc, const char* const* argv, const Notify& notify);

}  // namespace fairwarp
