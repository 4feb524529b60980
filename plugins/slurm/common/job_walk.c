#include "plugins/slurm/common/job_walk.h"

// sshare loads the priority plugin too, and has no jobs.
#pragma weak job_list

static int append_job(void* job, void* jobs) {
  job_array* const all = jobs;
  all->items[all->count++] = job;
  return SLURM_SUCCESS;
}

job_array all_jobs(arena* memory) {
  job_array jobs = {0};
  if (!job_list) return jobs;
  RESERVE(memory, jobs, (size_t)list_count(job_list));
  list_for_each_ro(job_list, append_job, &jobs);
  return jobs;
}
