#pragma once

#include <memory>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::lsf {

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs);

}  // namespace fairwarp::lsf
