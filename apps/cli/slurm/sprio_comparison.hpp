#pragma once

// sprio --compare: the computed priorities beside the controller's own.

#include <span>
#include <string>

#include "apps/cli/slurm/sprio_layout.hpp"
#include "apps/cli/slurm/views.hpp"

namespace fairwarp {

/// When the controller last computed its priorities, and by how much that may be off.
struct PassTime {
  Instant at;
  Duration doubt{0};
  std::string source;
};

PassTime pass_time_of(const OpenSite& open, const SprioOptions& options);

/// Prints a table and a verdict. Throws InputError if the site has no captured priorities.
void compare_priorities(const OpenSite& open, std::span<const SprioRow> rows, const PassTime& pass,
                        const SprioOptions& options);

}  // namespace fairwarp
