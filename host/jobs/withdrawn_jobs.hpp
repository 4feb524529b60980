#pragma once

#include "host/jobs/job_table.hpp"

namespace fairwarp {

/// Whether its history has it cancelled while it waited, so that its run time is only a guess. Once
/// it has started, it is no longer cancelled.
inline bool is_withdrawn(const JobTable& jobs, JobId job) {
  return jobs.ending[job] == Ending::kCancelled && jobs.details_of(job).cancel != kNever;
}

}  // namespace fairwarp
