#include "host/workload/trace_machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp {

void Cluster::install(Site& site) const {
  std::erase_if(site.settings, [](const SiteSetting& setting) {
    const std::string key = lower_case(setting.key);
    return key.starts_with("defmemper") || key.starts_with("maxmemper");
  });
  site.nodes = {};
  site.nodes.kinds.push_back({.cpus = cores_per_node, .memory = 0});
  site.nodes.kind.assign(nodes, KindId{0});
  site.nodes.state.assign(nodes, NodeState::kUp);
  if (site.partitions.empty()) site.partitions = {{.name = "batch", .is_default = true}};
  for (Partition& partition : site.partitions) partition.nodes = {{NodeId{0}, nodes}};
}

Request Cluster::request_for(std::uint32_t job_procs) const {
  return {.partitions = {PartitionId{0}},
          .qos = {QosId{0}},
          .min_nodes = nodes_for(job_procs),
          .max_nodes = nodes_for(job_procs),
          .cpus = job_procs,
          .is_exclusive = true};
}

void check_request(const MachineRequest& machine) {
  if (machine.procs && machine.nodes) {
    throw InputError(option("procs") + " and " + option("nodes") +
                     " both size the machine; give one of them");
  }
  if (machine.procs == 0U || machine.nodes == 0U || machine.cores_per_node == 0U) {
    throw InputError(option("procs") + ", " + option("nodes") + " and " + option("cores-per-node") +
                     " must be at least 1");
  }
}

Cluster checked_cluster(std::uint64_t nodes, std::uint32_t cores_per_node) {
  if (nodes > kMaxNodes) {
    throw InputError(fmt::format("a machine of {} nodes is over the limit of {}; give fewer ",
                                 nodes, kMaxNodes) +
                     option("nodes") + ", with " + option("cores-per-node"));
  }
  if (nodes * cores_per_node > kMaxProcs) {
    throw InputError(fmt::format("{} nodes of {} cores are over the limit of {} cores in all",
                                 nodes, cores_per_node, kMaxProcs));
  }
  return {static_cast<std::uint32_t>(nodes), cores_per_node};
}

Cluster cluster_of_procs(std::uint64_t procs, std::uint32_t cores_per_node, const Notify& notify) {
  const bool uneven = procs % cores_per_node != 0;
  const Cluster cluster =
      checked_cluster(procs / cores_per_node + (uneven ? 1 : 0), cores_per_node);
  if (uneven) {
    notify(fmt::format("{} processors are rounded up to {} nodes of {} cores", procs, cluster.nodes,
                       cores_per_node));
  }
  return cluster;
}

PartitionId default_partition(const Site& site) {
  const auto marked = std::ranges::find(site.partitions, true, &Partition::is_default);
  return id_at<PartitionId>(marked == site.partitions.end() ? 0 : marked - site.partitions.begin());
}

}  // namespace fairwarp
