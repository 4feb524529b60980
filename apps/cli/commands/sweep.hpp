#pragma once

#include "apps/cli/sweep/runner.hpp"

namespace fairwarp {

void run_sweep(SweepOptions options, bool is_figures_only);

}  // namespace fairwarp
