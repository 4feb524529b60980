#pragma once

#include <memory>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::slurm {

/// Slurm on whole nodes: multifactor priority, the main scheduler and backfill. Throws InputError
/// for a bad setting or version.
///
/// Where Slurm's threads race, this takes one order. Within a second come the ends, the priority
/// refresh, the submissions, at most one main pass, and a backfill cycle. Timers fall on multiples
/// of their periods, and no pass takes any time.
std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs);

}  // namespace fairwarp::slurm
