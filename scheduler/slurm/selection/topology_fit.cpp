#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {

bool has_topology(const Layout& layout) {
  return layout.config().tree_topology && !layout.site().switches.empty();
}

TopologyKind topology_kind_for(const Layout& layout, const Needs& needs) {
  return has_topology(layout) && !needs.request->is_contiguous ? TopologyKind::kTree
                                                               : TopologyKind::kFlat;
}

bool reaches_a_block(const Choice& /*choice*/, std::span<const NodeId> /*pool*/) {
  return false;
}

bool take_in_blocks(Choice& /*choice*/, std::span<const NodeId> /*pool*/) {
  return false;
}

bool keeps_to_its_switches(const Choice& /*choice*/) {
  return true;
}

}  // namespace fairwarp::slurm
