#pragma once

// What is already in a cluster when a simulation begins.

#include <string>

#include "host/workload/workload.hpp"

namespace fairwarp {

/// The processors and nodes of a job of which only the request is known.
WorkloadFacts requested_facts(const Site& site, RequestId id);

/// Throws InputError if the workload records no starts.
void check_warm_start(const Workload& workload, Instant from);

/// A job that at `from` was in an earlier run, or had been resized, is given that run or size.
void take_runs_under_way(const JobTable& other_runs, Instant from, JobTable& jobs);

/// Begins at `from`, with the jobs that the history has running and waiting then. Those that had
/// ended are skipped as `ended_before_from`. Throws InputError if no job is left.
void start_warm(Workload& workload, Instant from);

/// Skips the others, for `reason`. Throws InputError if none is left.
void keep_jobs_submitted(Workload& workload, Interval during, const std::string& reason);

/// Fills the job table from the site's captured queue, each job running to its limit. Throws
/// InputError if PrivateData hid some.
void take_captured_queue(Workload& workload);

}  // namespace fairwarp
