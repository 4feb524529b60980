#pragma once

#include <vector>

#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp::slurm {

struct JobInTheWay {
  /// Its position in Site::jobs.
  std::size_t job;
  Instant end;
  /// Otherwise it is pending.
  bool is_running;
};

/// The jobs that hold a job's planned nodes, or are promised them, before its start. Each is listed
/// once, and the last to end comes first.
std::vector<JobInTheWay> jobs_in_the_way(Snapshot& snapshot, const Forecast& forecast,
                                         std::size_t job);

/// The jobs that count against the limit that binds a job, hold its licences, fill its array's
/// throttle, or on which it depends. The first to end comes first, and a pending one has no end.
std::vector<JobInTheWay> jobs_behind_the_reason(Snapshot& snapshot, const Forecast& forecast,
                                                std::size_t job, const Reason& reason);

}  // namespace fairwarp::slurm
