#pragma once

#include <vector>

#include "kernels/core/workers.hpp"
#include "scheduler/forecast/correction.hpp"

namespace fairwarp::forecast {

/// Plays the queues of past moments, as each was then known. The moments are the arrivals of recent
/// jobs, the latest most densely, and as many as a fixed amount of work allows. Each has so many
/// `plays`.
std::vector<Precedent> find_precedents(const Past& past, std::uint32_t plays,
                                       const Execution& execution, Workers& workers);

}  // namespace fairwarp::forecast
