#pragma once

#include <span>
#include <vector>

#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// What each running job of a capture holds on each node, by its position in `jobs`.
///
/// Without `scontrol -d`, a capture gives only a job's totals. They are spread evenly, unless the
/// nodes' own figures show that a node has less or more.
std::vector<Allocation> captured_allocations(std::span<const CapturedJob> jobs,
                                             const Layout& layout);

}  // namespace fairwarp::slurm
