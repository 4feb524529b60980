#pragma once

#include <filesystem>

#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::reservations from `scontrol show reservation`, once the nodes are read.
void read_reservations(const std::filesystem::path& path, Site& site, KeyNotices& notices);

}  // namespace fairwarp
