#pragma once

#include <cstdint>

#include "host/workload/workload.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp::testing {

struct RandomCase {
  Workload workload;
  /// For the slurm policy.
  Scenario scenario;
};

/// An overloaded site that has a random part of all that is modelled: unequal and shared nodes,
/// sockets, threads, GPUs, partitions, limits, arrays, dependencies, reservations, outages and
/// preemption.
RandomCase random_site(std::uint64_t seed, std::uint32_t jobs);

/// What a site preempts by.
enum class PreemptionBy { kPartition, kQos, kPriorityWithinQos };

/// Likewise, but it always preempts, with random exempt times, grace times and orders of victims.
RandomCase random_preempting_site(std::uint64_t seed, std::uint32_t jobs, PreemptionBy rule);

}  // namespace fairwarp::testing
