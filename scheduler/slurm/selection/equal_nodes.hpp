#pragma once

#include "kernels/run_fit.hpp"

namespace fairwarp::slurm {

/// Slurm's choice among whole and equal nodes, which is take_best_fit() of their runs.
class EqualNodes {
 public:
  /// There are enough candidates.
  NodeList choose(const NodeSet& candidates, std::uint32_t count);

 private:
  NodeList listed_;
  RunColumns runs_;
  RunColumns whole_;
};

}  // namespace fairwarp::slurm
