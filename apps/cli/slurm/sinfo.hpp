#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"

namespace fairwarp {

struct SinfoOptions {
  SiteOptions site;
  /// Empty is all that are not hidden.
  std::vector<std::string> partitions;
  bool shows_hidden = false;
  bool omits_header = false;
};

/// What `sinfo -s` prints: a line for each partition, with its nodes counted by state.
std::string summarize_partitions(const Site& site, const SinfoOptions& options);

void run_sinfo(const SinfoOptions& options);

}  // namespace fairwarp
