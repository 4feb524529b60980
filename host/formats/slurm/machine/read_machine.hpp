#pragma once

#include "host/formats/slurm/read_site.hpp"

namespace fairwarp {

/// Reads capture.json and the settings, and unless `need` is kSkip, the machine.
void read_machine(const SiteFiles& files, Need need, Site& site, const Notify& notify,
                  Precedence precedence = Precedence::kSlurmConf);

}  // namespace fairwarp
