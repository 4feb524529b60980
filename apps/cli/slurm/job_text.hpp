#pragma once

// A job in plain words.

#include <string>

#include "apps/cli/inputs/open_site.hpp"
#include "scheduler/slurm/priority/scoring.hpp"

namespace fairwarp {

/// Such as `16 CPUs, 64G and gres/gpu=2 on 1 node of gpu for 12:00:00`. `tres` is what it is
/// charged for. The billing is named unless it equals the CPUs.
std::string request_text(const Submission& job, const TresAmounts& tres, const Site& site);

/// Such as ` = age 250 + fairshare 9000 - nice 50`.
std::string terms_text(const slurm::PriorityFactors& factors, const OpenSite& open);

}  // namespace fairwarp
