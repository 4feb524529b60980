#pragma once

#include <filesystem>
#include <vector>

#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// The switches of a topology.conf for topology/tree, once the nodes are read.
std::vector<Switch> read_topology(const std::filesystem::path& path, const Site& site,
                                  KeyNotices& notices);

}  // namespace fairwarp
