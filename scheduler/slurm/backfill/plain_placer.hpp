#pragma once

#include "scheduler/slurm/backfill/node_set_placer.hpp"

namespace fairwarp::slurm {

/// The reference. Each trial releases the running jobs one after another, as the rules read.
class PlainPlacer final : public NodeSetPlacer {
 public:
  PlainPlacer(Dispatch& dispatch, const Execution& execution)
      : NodeSetPlacer(dispatch, execution), dispatch_(dispatch) {}

 private:
  std::optional<Instant> fit(const Trial& trial, const NodeSet& candidates) override;

  Dispatch& dispatch_;
};

}  // namespace fairwarp::slurm
