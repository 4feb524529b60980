#pragma once

#include "host/formats/slurm/site_files.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::tiers {

/// Reads tiers.toml into the site's tiers::TierRules. Its workers become the nodes, if the site has
/// none yet. Throws InputError with file, line and cause.
void read_tiers(const SiteFiles& files, Site& site, const Notify& notify);

}  // namespace fairwarp::tiers
