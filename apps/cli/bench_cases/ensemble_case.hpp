#pragma once

#include <cstdint>
#include <memory>

#include "apps/cli/bench_cases/bench_case.hpp"
#include "host/workload/workload.hpp"
#include "kernels/ensemble.hpp"

namespace fairwarp {

/// So many simulations under `easy`, each with seeded weights on the wait, the limit and the nodes.
Ensemble linear_orders(Workload workload, std::uint32_t simulations, const Notify& notify);

/// From the ensemble on the host, which outlives the case, to every member's figures there.
std::unique_ptr<BenchCase> make_ensemble_case(const Execution& execution, const Ensemble& ensemble);

}  // namespace fairwarp
