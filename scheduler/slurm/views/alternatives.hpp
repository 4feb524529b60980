#pragma once

#include <string>
#include <vector>

#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp::slurm {

/// One change to a pending job, and what planning again makes of it.
struct Alternative {
  /// As sbatch's options.
  std::string options;
  JobTrial outcome;
  /// It starts sooner, or has a start where the job has none, or is rid of the job's limit.
  bool helps = false;
};

/// At most one of each kind: a shorter time limit, a smaller size, another partition and another
/// account. Each is the least change that helps, or else the greatest tried.
std::vector<Alternative> alternatives_for(Snapshot& snapshot, std::size_t job,
                                          const Prospect& as_it_is);

}  // namespace fairwarp::slurm
