#pragma once

// What the views that every scheduler has take.

#include <string>
#include <vector>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/inputs/open_site.hpp"

namespace fairwarp {

struct SqueueOptions {
  SiteOptions site;
  JobFilter filter;
  bool shows_starts = false;
  bool plans_every_job = false;
  bool omits_header = false;
  // Only Slurm's view has these.
  bool is_long = false;
  std::vector<std::string> states;
  std::string format;
};

struct ExplainOptions {
  SiteOptions site;
  std::string job;
  bool plans_every_job = false;
};

}  // namespace fairwarp
