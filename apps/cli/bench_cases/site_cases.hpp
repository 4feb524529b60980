#pragma once

// The passes of the Slurm policy on a captured site. The snapshot outlives each case.

#include <memory>

#include "apps/cli/bench_cases/bench_case.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {

/// What slurmctld does once in each PriorityCalcPeriod: decay, charges, fairshare and every job's
/// priority. Each run is a period after the last, so it changes the snapshot.
std::unique_ptr<BenchCase> make_site_priority_case(slurm::Snapshot& snapshot);

/// Ordering the whole queue, a pass of the main scheduler, and a backfill cycle that gives a start
/// to every job that it tests.
std::unique_ptr<BenchCase> make_site_backfill_case(slurm::Snapshot& snapshot);

}  // namespace fairwarp
