#pragma once

#include "kernels/core/types.hpp"
#include "scheduler/slurm/jobs/job_key.hpp"

namespace fairwarp::slurm {

/// A job's key is its row.
inline JobKey key_of(JobId job) {
  return {index(job)};
}
inline JobId row_of(JobKey key) {
  return id_at<JobId>(key.value);
}

}  // namespace fairwarp::slurm
