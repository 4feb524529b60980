#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// The starts that one backfill cycle has found for the components of heterogeneous jobs. Each
/// component is planned by itself, but no sooner than those of its job that came before it.
class ComponentStarts {
 public:
  struct Planned {
    /// The entry with the earliest start so far, and that start or kNever.
    Entry entry;
    Instant start = kNever;
  };
  /// The components of one job, in the order in which the cycle came to them.
  using Job = std::vector<Planned>;

  /// Notes that the cycle has come to a component, which has no start until record() gives it one.
  /// Returns the latest start of the others, or `now`.
  Instant reach(const Entry& entry, Instant now) {
    find(entry);
    for (const Planned& other : job_of(entry)) {
      if (other.entry.job != entry.job) now = std::max(now, other.start);
    }
    return now;
  }

  void record(const Entry& entry, Instant start) {
    if (Planned& planned = find(entry); start < planned.start) planned = {entry, start};
  }

  const std::vector<Job>& jobs() const { return jobs_; }

 private:
  Job& job_of(const Entry& entry) {
    const auto found = std::ranges::find(
        jobs_, entry.job->leader(), [](const Job& job) { return job.front().entry.job->leader(); });
    return found == jobs_.end() ? jobs_.emplace_back(Job{{entry}}) : *found;
  }

  Planned& find(const Entry& entry) {
    Job& job = job_of(entry);
    const auto found =
        std::ranges::find(job, entry.job, [](const Planned& each) { return each.entry.job; });
    return found == job.end() ? job.emplace_back(Planned{entry}) : *found;
  }

  std::vector<Job> jobs_;
};

}  // namespace fairwarp::slurm
