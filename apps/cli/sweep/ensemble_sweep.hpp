#pragma once

// A sweep under fcfs and easy that keeps no run, only each one's mean and longest wait, its mean
// bounded slowdown and its utilization. Its runs are the members of ensembles.

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "apps/cli/results/comparison.hpp"
#include "apps/cli/sweep/grid.hpp"

namespace fairwarp {

/// Thrown for a run that no member of an ensemble can stand for. Its text is such as `with
/// outages`.
class NoEnsemble : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws the InputError of a run that fails, with its point's label. Several threads may notify at
/// once.
std::vector<Variant> sweep_as_ensemble(const Workload& workload, std::span<const GridPoint> points,
                                       std::uint32_t repeats, const Execution& execution);

/// A row for each run.
Table figures_by_run(std::span<const Variant> variants);

}  // namespace fairwarp
