#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/slurm/sshare_layout.hpp"

namespace fairwarp {

struct SshareOptions {
  SiteOptions site;
  SshareLayout layout;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  bool all_users = false;
  bool me = false;
  bool users_only = false;
  bool long_listing = false;
  bool partitions = false;
  bool compare = false;
};

void run_sshare(const SshareOptions& options);

/// The computed figures or, with a notice, the captured ones where part of the tree is hidden.
slurm::ShareReport shares_to_show(const OpenSite& opened, const SiteOptions& options);

}  // namespace fairwarp
