#pragma once

#include <memory>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::classic {

/// Conservative backfilling on particular nodes, by the rules of batsched's `conservative_bf`.
///
/// A new job reserves the earliest time at which enough nodes are each free for its whole limit,
/// and the lowest-numbered of them. All ends and submissions of a second are applied at once. If
/// any job ended, each waiting job in turn, by submit order, gives up its reservation and makes a
/// new one, which is never later.
std::unique_ptr<Policy> make_conservative_nodes(const PolicyInputs& inputs);

}  // namespace fairwarp::classic
