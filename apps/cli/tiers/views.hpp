#pragma once

#include "apps/cli/inputs/view_options.hpp"

namespace fairwarp::tiers {

void run_squeue(const SqueueOptions& options);
void run_explain(const ExplainOptions& options);

}  // namespace fairwarp::tiers
