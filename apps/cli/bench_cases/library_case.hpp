#pragma once

#include <cstddef>
#include <memory>

#include "apps/cli/bench_cases/bench_case.hpp"

namespace fairwarp {

/// The tree, weights and kinds of job of make_priority_case(), through fairwarp.h. Each run is one
/// calculation period: it decays, charges 1% of the users, changes 1% of the jobs and fetches the
/// first 10,000. A third of the changes are jobs that leave, a third new jobs, and a third updates.
std::unique_ptr<BenchCase> make_library_case(const Execution& execution, std::size_t jobs,
                                             std::size_t associations);

/// Both of Slurm's schedulers over the jobs of a BenchCycle, through fairwarp_plan().
std::unique_ptr<BenchCase> make_plan_case(const Execution& execution, std::size_t jobs,
                                          std::uint32_t nodes);

}  // namespace fairwarp
