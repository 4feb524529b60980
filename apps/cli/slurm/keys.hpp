#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"

namespace fairwarp {

struct KeysOptions {
  SiteOptions site;
  /// Asks the live cluster, as the other queue commands do without a site.
  bool is_live = false;
  /// Only keys and values that hold one of these, in any letter case.
  std::vector<std::string> words;
};

/// Prints the table of Slurm's keys, or what is not modelled of one site.
void run_keys(const KeysOptions& options);

}  // namespace fairwarp
