#pragma once

#include <span>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::partitions, once the nodes are read. `conf` is slurm.conf, or empty. `scontrol show
/// partition` gives the state of those in it, and all of any others.
void read_partitions(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                     KeyNotices& notices);

}  // namespace fairwarp
