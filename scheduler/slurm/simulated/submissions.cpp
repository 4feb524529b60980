#include "scheduler/slurm/simulated/submissions.hpp"

#include <tuple>

namespace fairwarp::slurm {

Submission submission_of(const JobTable& jobs, JobId job) {
  const JobDetails& details = jobs.details_of(job);
  Submission submission{.number = jobs.number[job],
                        .assoc = jobs.assoc[job],
                        .request = jobs.request[job],
                        .time_limit = std::chrono::ceil<std::chrono::minutes>(jobs.time_limit[job]),
                        .submit = jobs.submit[job],
                        .begin = jobs.eligible[job],
                        .details = SharedDetails(details)};
  if (jobs.task[job] != kNoTask) submission.tasks.push_back(jobs.task[job]);
  return submission;
}

std::size_t tasks_alike(const JobTable& jobs, std::span<const JobId> rows) {
  if (jobs.task[rows.front()] == kNoTask) return 1;
  const auto likeness = [&](JobId job) {
    return std::tie(jobs.number[job], jobs.submit[job], jobs.eligible[job], jobs.time_limit[job],
                    jobs.assoc[job], jobs.request[job], jobs.details_of(job));
  };
  std::size_t count = 1;
  while (count < rows.size() && index(rows[count]) == index(rows.front()) + count &&
         likeness(rows[count]) == likeness(rows.front())) {
    ++count;
  }
  return count;
}

}  // namespace fairwarp::slurm
