#pragma once

#include <string_view>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// `4h`, `1h30m`, `1.5 days`, or as Slurm writes it: `4:00:00`, `2-0`. A bare number other than 0
/// is refused, since Slurm would mean minutes by it and jobs.csv seconds. Throws InputError with
/// what it expected.
Duration read_duration(std::string_view text);

}  // namespace fairwarp
