#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/layout.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// One GRES of a request.
struct GresNeed {
  /// The slots of a row whose devices will do.
  std::vector<std::uint32_t> slots;
  Amount per_node = 0;
  Amount per_task = 0;
  Amount per_job = 0;

  Amount free(Row capacity, Row used) const {
    Amount count = 0;
    for (const std::uint32_t slot : slots) count += capacity[slot] - used[slot];
    return count;
  }
};

/// A request in one partition, with the defaults and caps of the partition and the cluster applied.
struct Needs {
  /// `node_limit` is that of the job's association and QOS.
  Needs(const Layout& layout, RequestId id, PartitionId partition_id,
        std::uint32_t node_limit = kUnlimitedCount)
      : Needs(layout, layout.site().requests[id], partition_id, node_limit) {}
  /// The request outlives it.
  Needs(const Layout& layout, const Request& asked, PartitionId partition_id,
        std::uint32_t node_limit);

  /// The CPUs that a node with `used` in use offers, or 0 if it lacks what the job needs on each
  /// node. `in_full` ignores Release::offers_fit_tasks.
  std::uint32_t offer(Row capacity, Row used, bool in_full) const;
  /// The MiB that go with so many CPUs on a node.
  Amount memory_on(Row capacity, Amount cpus_there) const;
  /// Whether an idle node of this kind has the size and the features.
  bool suits(const Layout& layout, KindId kind) const;
  /// Whether any `min_nodes` idle nodes of its partition will do, each as well as another.
  bool wants_only_a_count(const Layout& layout) const;
  /// What the job holds with this allocation, billing included.
  TresAmounts tres_of(const Layout& layout, const Allocation& allocation) const;
  /// What backfill takes it to hold on the nodes of a plan.
  TresAmounts planned_tres(const Layout& layout, std::span<const NodeRun> nodes) const;

  const Request* request;
  PartitionId partition;
  /// The same needs under the constraint of `--prefer`, or null. EntryResolver sets it.
  const Needs* preferred = nullptr;
  /// It has its nodes to itself.
  bool is_whole;
  /// It asks for more nodes than `node_limit`.
  bool breaks_node_limit;
  bool is_linear;
  bool offers_fit_tasks;
  /// It takes the lightest and then lowest node that is enough.
  bool takes_first_fit;
  /// It would rather wait than span more leaves than Request::max_switches.
  bool waits_for_switches = false;

  /// Selection takes `wanted_nodes` if it can, and more, up to the most, if the CPUs need them.
  std::uint32_t min_nodes;
  std::uint32_t wanted_nodes;
  std::uint32_t max_nodes;
  std::uint32_t cpus;
  std::uint32_t cpus_per_task;
  std::uint32_t min_cpus_per_node;
  std::uint32_t max_cpus_per_node;
  /// What the tasks on one node can use.
  std::uint32_t task_cpus_per_node = kUnlimitedCount;
  /// Unset if memory does not count.
  Memory memory;
  bool breaks_memory_limit = false;
  std::vector<GresNeed> gres;

  /// As requested. Priorities go by it, and limits at submission.
  TresAmounts tres;
  /// Likewise, with `sized_cpus`. Limits go by it while the job finds no room.
  TresAmounts sized_tres;
  /// No allocation has fewer CPUs or devices.
  TresAmounts least_tres;
  /// For the size factor: a job of whole nodes counts all their CPUs.
  std::uint32_t sized_cpus;

 private:
  void apply_memory_rules(const Layout& layout);
  void list_gres(const Layout& layout);
  void find_least_tres(const Layout& layout);
  std::uint64_t cpus_on(std::uint64_t nodes) const;
  TresAmounts tres_for(const Layout& layout, std::uint64_t nodes, std::uint64_t all_cpus,
                       Row typical_node) const;
};

}  // namespace fairwarp::slurm
