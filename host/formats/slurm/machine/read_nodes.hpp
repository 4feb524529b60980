#pragma once

#include <span>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/machine/precedence.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::nodes, node_sets and allocated. `conf` is slurm.conf, or empty. `scontrol show node`
/// says how the nodes stand. Where the two differ in what a node has, a notice names the keys.
void read_nodes(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                KeyNotices& notices, Precedence precedence = Precedence::kSlurmConf);

}  // namespace fairwarp
