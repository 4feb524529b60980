#pragma once

#include <string>

#include "apps/cli/inputs/open_site.hpp"
#include "scheduler/slurm/views/obstacle.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {

/// A job's Reason in plain words. For a limit: which, whose, its value, and what is used and
/// wanted.
std::string reason_text(const slurm::Reason& reason, const Submission& job, const OpenSite& open);

/// Why a job that waits only for its turn has no start.
std::string_view no_plan_text(const slurm::Prospect& prospect, const Request& request,
                              bool plans_every_job);

/// Its name. A job that the controller itself has held keeps the one captured, which says why.
std::string shown_reason(const slurm::Reason& reason, const CapturedJob& job,
                         const TresCatalog& catalog);

/// What the job lacks, such as `too few GPUs are free on the nodes that suit it`.
std::string obstacle_text(const slurm::Obstacle& obstacle, const slurm::Needs& needs,
                          const OpenSite& open);

}  // namespace fairwarp
