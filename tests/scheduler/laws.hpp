#pragma once

// What holds of every schedule, under every policy.

#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/simulation/policy.hpp"
#include "tests/scheduler/random_site.hpp"

namespace fairwarp::testing {

/// How many seeds to try. FAIRWARP_SEEDS=1000 searches further.
std::uint64_t seeds(std::uint64_t usual);

/// Simulates the case under its scenario's policy. Every job must be accounted for, no node be
/// oversubscribed or used against the rules, and the fast path give the reference's schedule.
/// Returns the runs, for a policy's own laws.
std::vector<Run> expect_laws_on_both_paths(const RandomCase& input);

std::vector<const Run*> running_at(std::span<const Run> runs, Instant moment);

}  // namespace fairwarp::testing
