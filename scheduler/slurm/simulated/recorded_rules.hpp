#pragma once

#include <string_view>

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::slurm {

/// A job that ran could run. Where the site as captured would refuse one, or never start it, this
/// changes as little as it can: a rule of the site is eased just enough, or the job's request loses
/// what no node has. A notice counts those jobs. Call it before a scenario changes anything, so
/// that the refusals which that causes stand.
void admit_recorded_jobs(Workload& workload, std::string_view version, const Notify& notify);

/// The record does not say when a reservation was made. It is taken to have been just after the
/// last start of a job that it would have kept off its nodes.
void date_reservations(Workload& workload, const Notify& notify);

/// Makes the jobs that became eligible after `from` do so by their dependencies and throttles, and
/// not at the recorded times.
void release_by_rules(JobTable& jobs, Instant from);

}  // namespace fairwarp::slurm
