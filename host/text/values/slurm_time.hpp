#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// Reads `minutes`, `minutes:seconds`, `hours:minutes:seconds`, `days-hours`, `days-hours:minutes`
/// or `days-hours:minutes:seconds`.
std::optional<Duration> parse_slurm_duration(std::string_view text);

/// `[days-]hh:mm:ss`
std::string format_slurm_duration(Duration duration);
/// `[[days-]h:]m:ss`, as sinfo and squeue print it.
std::string format_short_duration(Duration duration);

}  // namespace fairwarp
