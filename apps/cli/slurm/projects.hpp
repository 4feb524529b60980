#pragma once

#include <filesystem>
#include <optional>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/inputs/open_site.hpp"

namespace fairwarp {

struct ProjectsOptions {
  SiteOptions site;
  /// In place of the site's allocations.csv.
  std::optional<std::filesystem::path> allocations;
  /// Only its users and accounts.
  JobFilter filter;
  bool equal_shares = false;
  bool sacctmgr = false;
};

void run_projects(const ProjectsOptions& options);

}  // namespace fairwarp
