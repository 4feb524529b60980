#pragma once

#include <span>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::nodes, node_sets and allocated. `conf` is slurm.conf, or empty. It says what nodes
/// there are, unless it has none or they are dynamic; `scontrol show node` says how they stand.
void read_nodes(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                KeyNotices& notices);

}  // namespace fairwarp
