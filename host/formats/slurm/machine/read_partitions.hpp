#pragma once

#include <span>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/machine/precedence.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::partitions, once the nodes are read. `conf` is slurm.conf, or empty. Where `scontrol
/// show partition` differs from it, a notice names the keys.
void read_partitions(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                     KeyNotices& notices, Precedence precedence);

}  // namespace fairwarp
