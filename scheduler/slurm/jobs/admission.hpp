#pragma once

// What keeps a job out of the queue.

#include "scheduler/slurm/jobs/dependencies.hpp"
#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// A hold, a dependency, a begin time or a reservation that has not begun; and when to look again.
Dependencies::Outcome gate_of(const WaitingJob& job, const Site& site,
                              const Dependencies& dependencies, Instant now);

/// What bars a job from one partition under one QOS: the partition's state, its limits, or who may
/// use it.
Cause bar_of(const Submission& submission, const Needs& needs, QosId qos, const Layout& layout);

/// The time limit that the job has there. Without any it is a year.
Duration time_limit_of(const Submission& submission, const Partition& partition, const Qos& qos);

}  // namespace fairwarp::slurm
