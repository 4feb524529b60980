#pragma once

#include <optional>

#include "scheduler/metrics/figures.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp {

/// Whether a run's difference from the record is partly the effect of its scenario. Without a
/// site's settings, no policy is known to be the real one.
bool is_what_if(const Scenario& scenario, const Site& site);

/// Whether a replay is small enough to be repeated for its spread, and has a record to be set
/// against.
bool is_worth_repeating(const Workload& workload);

/// Replays the workload a few times, with its arrivals a little moved, since a schedule is chaotic.
/// It is absent if the record has no waits.
std::optional<ErrorSpread> spread_of_error(const Workload& workload, Scenario scenario,
                                           Execution execution);

}  // namespace fairwarp
