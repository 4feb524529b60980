#pragma once

// The rows of a job table, as a controller is handed them.

#include <span>

#include "host/jobs/job_table.hpp"

namespace fairwarp::slurm {

/// Of one row, which may be one task of an array.
Submission submission_of(const JobTable& jobs, JobId job);

/// How many of `rows`, from the first on, are tasks of one array that are alike but for their run
/// times, and so wait as one. It is at least 1.
std::size_t tasks_alike(const JobTable& jobs, std::span<const JobId> rows);

}  // namespace fairwarp::slurm
