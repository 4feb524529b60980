#include "scheduler/slurm/selection/topology_fit.hpp"

#include <algorithm>

namespace fairwarp::slurm {
namespace {

bool sways_selection(const Topology& topology, const Config& config) {
  if (topology.name.empty() && topology.kind != config.topology_plugin) return false;
  if (topology.kind == TopologyKind::kBlock) {
    return config.cons_tres && !topology.block_sizes.empty();
  }
  return !topology.switches.empty();
}

}  // namespace

bool has_topology(const Layout& layout) {
  return std::ranges::any_of(layout.site().topologies, [&](const Topology& topology) {
    return sways_selection(topology, layout.config());
  });
}

const Topology& topology_of(const Layout& layout, const Needs& needs) {
  const std::vector<Topology>& all = layout.site().topologies;
  if (all.size() == 1) return all.front();
  const auto named =
      std::ranges::find(all, layout.site().partitions[needs.partition].topology, &Topology::name);
  return named == all.end() ? all.front() : *named;
}

TopologyKind topology_kind_for(const Layout& layout, const Needs& needs) {
  if (layout.site().topologies.empty() || needs.takes_first_fit) return TopologyKind::kFlat;
  const Config& config = layout.config();
  const Topology& topology = topology_of(layout, needs);
  const bool shuns_trees =
      needs.request->is_contiguous ||
      (config.topology_is_optional && most_leaves(config, *needs.request) == 0);
  if (topology.kind == TopologyKind::kTree && shuns_trees) return TopologyKind::kFlat;
  return sways_selection(topology, config) ? topology.kind : TopologyKind::kFlat;
}

std::uint32_t most_leaves(const Config& config, const Request& request) {
  return config.dragonfly && request.max_switches > 1 ? 0 : request.max_switches;
}

}  // namespace fairwarp::slurm
