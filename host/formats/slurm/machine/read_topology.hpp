#pragma once

#include <span>
#include <vector>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Those of topology.yaml, or else that of topology.conf, once the nodes and partitions are read.
/// A node's line in `slurm_conf` may move it to another switch or block.
std::vector<Topology> read_topologies(const SiteFiles& files, std::span<const ConfLine> slurm_conf,
                                      const Site& site, KeyNotices& notices);

}  // namespace fairwarp
