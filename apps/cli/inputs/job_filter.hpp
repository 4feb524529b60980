#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/output/jobs_csv.hpp"
#include "host/workload/workload.hpp"

namespace fairwarp {

/// -j, -u, -A, -p and --me. An empty list passes every job.
struct JobFilter {
  std::vector<std::string> jobs;
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> partitions;
  bool is_me = false;

  /// Adds the caller for --me. Throws InputError for a job id or partition that cannot be.
  JobFilter resolved(const Site& site) const;
  /// A notice for each job, user and account that the site does not have.
  void note_unknown_names(const Site& site, const Notify& notify) const;
  /// The same but for jobs, which a replayed site does not list.
  void note_unknown_owners(const Site& site, const Notify& notify) const;
  /// All but the partition.
  bool passes(const CapturedJob& job) const;
  bool passes(const Partition& partition) const;
  /// All of them.
  bool passes(const Workload& workload, JobId job) const;
};

/// Whether an id such as `56` or `56_2` names this job, or a task of it.
bool names_job(std::string_view id, const CapturedJob& job);
bool names_job(std::string_view id, const JobTable& jobs, JobId job);

/// As squeue shows it: `17`, `56_2` or `56_[3-9%2]`, for so many tasks from the one at `first` on.
std::string job_label(const Submission& job, std::size_t first = 0, std::size_t count = -1);

}  // namespace fairwarp
