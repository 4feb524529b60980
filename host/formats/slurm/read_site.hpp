#pragma once

#include "host/formats/slurm/machine/precedence.hpp"
#include "host/formats/slurm/site_files.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

enum class Need { kSkip, kIfPresent, kRequired };

/// What a command needs of a site, besides its settings, which are always read if present.
struct SiteParts {
  /// Nodes, partitions, topology, reservations and licences.
  Need machine = Need::kSkip;
  /// Associations, QOS and usage.
  Need accounting = Need::kSkip;
  /// It needs the machine too.
  Need queue = Need::kSkip;
};

/// Throws InputError with file, line and cause. For a required part that is missing, it names the
/// command that makes the file.
Site read_site(const SiteFiles& files, SiteParts parts, const Notify& notify,
               Precedence precedence = Precedence::kSlurmConf);

}  // namespace fairwarp
