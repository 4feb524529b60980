#pragma once

#include <filesystem>
#include <optional>

#include "host/site/site.hpp"

namespace fairwarp {

/// From the output of `sdiag`. It is absent if backfill has had no cycle since the figures were
/// last reset. Throws InputError if the file has no part on backfill, or a figure there is no
/// number.
std::optional<BackfillPace> read_backfill_pace(const std::filesystem::path& file);

}  // namespace fairwarp
