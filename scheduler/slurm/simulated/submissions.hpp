#pragma once

// The rows of a job table, as a controller is handed them.

#include <span>

#include "host/jobs/job_table.hpp"
#include "scheduler/slurm/jobs/job_key.hpp"

namespace fairwarp::slurm {

/// A job's key is its row.
inline JobKey key_of(JobId job) {
  return {index(job)};
}
inline JobId row_of(JobKey key) {
  return id_at<JobId>(key.value);
}

/// Of one row, which may be one task of an array.
Submission submission_of(const JobTable& jobs, JobId job);

/// How many of `rows`, from the first on, are tasks of one array that are alike but for their run
/// times, and so wait as one. It is at least 1.
std::size_t tasks_alike(const JobTable& jobs, std::span<const JobId> rows);

}  // namespace fairwarp::slurm
