#pragma once

#include <span>

#include "scheduler/slurm/backfill/backfill.hpp"

namespace fairwarp::slurm {

/// A pending job's StartTime and SchedNodeList.
struct ShownPlan {
  Instant start = kNever;
  NodeList nodes;
};

/// What a cycle with these estimates leaves in the jobs' records. Each test of a job writes over
/// the last, so the start and the nodes need not be of one plan: see docs/slurm.md.
absl::flat_hash_map<JobKey, ShownPlan> shown_plans(std::span<const Estimate> estimates,
                                                   const Release& release);

}  // namespace fairwarp::slurm
