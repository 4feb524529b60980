#pragma once

#include <cstdint>
#include <optional>

#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// The machine that the flags ask for. What they leave open comes from the workload.
struct MachineRequest {
  std::optional<std::uint32_t> procs, nodes, cores_per_node;
};

/// The machine of a trace that has no site: equal nodes, of which a job takes whole ones.
struct Cluster {
  std::uint32_t nodes = 1;
  std::uint32_t cores_per_node = 1;

  std::uint32_t procs() const { return nodes * cores_per_node; }
  std::uint32_t nodes_for(std::uint32_t job_procs) const {
    return (job_procs + cores_per_node - 1) / cores_per_node;
  }

  /// Gives a site these nodes, n1 to nN, in each of its partitions or else in `batch`. They have no
  /// memory, so its settings about memory are removed.
  void install(Site& site) const;

  /// A request for whole nodes in the first partition, under the first QOS.
  Request request_for(std::uint32_t job_procs) const;
};

/// Each throws InputError for a machine that cannot be, or is over the limits.
void check_request(const MachineRequest& machine);
Cluster checked_cluster(std::uint64_t nodes, std::uint32_t cores_per_node);
/// Rounds up to whole nodes, with a notice.
Cluster cluster_of_procs(std::uint64_t procs, std::uint32_t cores_per_node, const Notify& notify);

/// The partition that is marked as the default, or else the first.
PartitionId default_partition(const Site& site);

}  // namespace fairwarp
