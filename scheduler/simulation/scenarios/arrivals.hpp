#pragma once

// Changes to when things happen. What lies before `origin` stays as it is, so that a warm start
// finds its history.

#include <cstdint>

#include "host/workload/workload.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

inline constexpr double kMostFailures = 1e6;

/// Moves each burst of one user's jobs by up to `most` either way. A user's jobs keep their order,
/// on which dependencies and arrays rely, and a job keeps its recorded wait.
void jitter_arrivals(Workload& workload, Instant origin, Duration most, std::uint32_t seed);

/// Divides the time since `origin` by `load`: of submissions, eligibility, cancellations, outages
/// and reservations that do not recur. Recorded starts are dropped. Throws InputError if a time
/// gets too large.
void scale_arrivals(Workload& workload, Instant origin, double load);

/// Adds failures up to the last moment at which a job that never waited would run. Throws
/// InputError if more than kMostFailures are to be expected.
void add_failures(Workload& workload, Instant origin, const NodeFailures& failures,
                  std::uint32_t seed);

}  // namespace fairwarp
