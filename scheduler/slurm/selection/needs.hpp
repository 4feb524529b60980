#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/layout.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// One GRES of a request.
struct GresNeed {
  /// The devices that will do, and just their slots.
  std::vector<DeviceSlot> sources;
  std::vector<std::uint32_t> slots;
  Amount per_node = 0;
  Amount per_socket = 0;
  Amount per_task = 0;
  /// Also what `per_task` comes to.
  Amount per_job = 0;
  /// No node of the job has fewer.
  Amount least_on_node = 1;

  // What goes with each device, as the job or the site's defaults say. 0 is nothing.
  Amount cpus_each = 0;
  Amount memory_each = 0;
  Amount tasks_each = 0;
  /// Without `cpus_each`: the job's CPUs over its devices, if they divide.
  Amount likely_cpus_each = 0;
  /// Whether `cpus_each` was named, and does not just follow from `tasks_each`.
  bool fixes_cpus = false;

  bool is_gpu = false;
  /// Shards or MPS, which are parts of a GPU.
  bool is_shared = false;
  bool is_mps = false;
  /// `--gres-flags=disable-binding`.
  bool ignores_sockets = false;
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
  std::uint32_t offer(const NodeShape& shape, Row used, bool in_full) const;
  /// The MiB that go with so many CPUs on a node, and with the GPUs of a row.
  Amount memory_on(Row capacity, Amount cpus_there) const;
  Amount gpu_memory_in(Row row) const;

  /// The CPUs that the job uses on each of its cores.
  Amount threads_on(const NodeShape& shape) const {
    return std::min(shape.cpus_per_core, most_threads);
  }
  /// The same where cores are matched with devices. Only `--threads-per-core` counts there.
  Amount threads_for_devices(const NodeShape& shape) const {
    const Amount asked = request->threads_per_core;
    return asked > 0 ? std::min(shape.cpus_per_core, asked) : shape.cpus_per_core;
  }
  /// The step in which it gets CPUs.
  Amount unit_on(const NodeShape& shape) const {
    const Amount core = cpu_unit == CpuUnit::kCpu ? 1 : shape.cpus_per_core;
    return std::min(cpu_unit == CpuUnit::kSocket ? shape.cpus_per_socket : core, most_threads);
  }
  /// Whether each task takes several cores, and shares none of them with another.
  bool has_own_cores(Amount threads) const {
    return tasks_per_core == 1 && cpus_per_task > threads;
  }
  Amount cores_for(Amount task_cpus, Amount threads) const;
  Amount most_tasks_on(const NodeShape& shape) const;
  /// The job's tasks, and the CPUs that go with its devices, if it has so many nodes.
  Amount tasks_on(std::size_t nodes) const;
  Amount device_cpus(Amount nodes) const {
    return std::max(device_cpus_per_job, device_cpus_per_node * nodes);
  }
  /// Whether no other job can be on its nodes.
  bool is_alone() const { return is_whole && !tenancy.shares; }
  /// Whether only idle nodes can offer it anything.
  bool needs_idle_nodes() const { return is_whole && !meets_sharing; }

  /// Whether selection adds up the first of `gres` over nodes.
  bool sums_gres() const { return !gres.empty() && gres.front().per_job > 0; }

  /// Whether an idle node of this kind has the size and the features.
  bool suits(const Layout& layout, KindId id) const;
  /// Whether it has them by its configured totals, which is all that backfill asks of a candidate.
  bool is_large_enough(const Layout& layout, KindId id) const;
  /// Whether any `min_nodes` idle nodes of its partition will do, each as well as another.
  bool wants_only_a_count(const Layout& layout) const;
  /// What the job holds with this allocation, billing included.
  TresAmounts tres_of(const Layout& layout, const Allocation& allocation) const;
  /// The CPUs that it would be charged for on these nodes, if they were idle.
  Amount cpus_if_idle(const Layout& layout, std::span<const NodeRun> nodes) const;
  /// What backfill takes it to hold on the nodes of a plan. Without the CPUs of a trial, those on
  /// idle nodes stand in.
  TresAmounts planned_tres(const Layout& layout, std::span<const NodeRun> nodes,
                           Amount tried_cpus = 0) const;

  /// Slurm looks ahead on a copy of the nodes' state, in which a GPU and its shares no longer
  /// exclude each other and no job is known to be willing to share. These are the needs as they act
  /// there.
  const Needs& in_look_ahead() const { return look_ahead != nullptr ? *look_ahead : *this; }

  const Request* request;
  PartitionId partition;
  /// Null unless in_look_ahead() differs. EntryResolver sets it.
  const Needs* look_ahead = nullptr;
  /// The same needs under the constraint of `--prefer`, or null. EntryResolver sets it.
  const Needs* preferred = nullptr;
  Tenancy tenancy;
  /// It takes all the cores of its nodes.
  bool is_whole;
  /// Whether Sharing has any say on its nodes.
  bool meets_sharing;
  /// It asks for more nodes than `node_limit`.
  bool breaks_node_limit;
  bool is_linear;
  /// Whether offers are cut to whole tasks, and to those of `--ntasks-per-node`.
  bool offers_whole_tasks;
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
  /// It holds for the CPUs in this slot of a row, with the job's.
  std::uint32_t max_cpus_per_node;
  std::size_t capped_slot = kCpuSlot;
  /// What the tasks on one node can use.
  std::uint32_t task_cpus_per_node = kUnlimitedCount;
  /// A node must offer the first of these, and gives the job at least the second.
  std::uint32_t least_offer = 1;
  std::uint32_t least_share = 1;
  /// 0 if their number follows from the nodes and devices.
  std::uint32_t tasks = 0;
  std::uint32_t least_tasks_per_node = 1;
  /// Otherwise the CPUs that its nodes and devices call for are given by adding tasks.
  bool counts_own_tasks = false;
  /// 0 is any number.
  std::uint32_t tasks_per_core = 0;
  Amount most_threads = kUnlimitedCount;
  CpuUnit cpu_unit;
  /// Unset if memory does not count.
  Memory memory;
  /// What it asks for even then. A node must have the figure, and for backfill that of its CPUs.
  Memory asked_memory;
  bool breaks_memory_limit = false;
  std::vector<GresNeed> gres;
  Amount device_cpus_per_node = 0;
  Amount device_cpus_per_job = 0;
  bool wants_gpus = false;
  bool enforces_binding = false;
  /// One job may have shards or MPS of several GPUs of a node.
  bool spreads_shares = false;
  /// These are the Release's.
  bool ties_cpus_to_gpus = false;
  bool tries_count_gpus_afresh = false;
  bool gpu_tasks_may_spread = false;
  bool offers_only_wanted_gpus = false;

  /// It has no devices, and no rule about sockets.
  bool counts_only_cpus = true;
  /// Whether a first choice within Reach::kNear can differ from one within Reach::kAny.
  bool tries_near_first = false;
  /// Whether the GPUs that are free can make one node lighter than another.
  bool weighs_gpus = false;

  /// As requested. Priorities go by it, and limits at submission.
  TresAmounts tres;
  /// Likewise, with `sized_cpus`. Limits go by it while the job finds no room.
  TresAmounts sized_tres;
  /// The GPUs that limits add to that, since Slurm counts all those of the nodes that it would
  /// take.
  Amount spare_gpus = 0;
  /// No allocation has fewer CPUs or devices.
  TresAmounts least_tres;
  /// For the size factor: those of a trial placement.
  std::uint32_t sized_cpus;
  /// Whether a node can give it more CPUs than its tasks there use, by rounding to cores or
  /// sockets.
  bool rounds_cpus = false;
  /// Whether every placement gives it just `cpus`.
  bool has_one_size = false;

 private:
  void apply_memory_rules(const Layout& layout);
  /// Whether the controller's total shows a `--mem` that its record hides behind MemPerTres.
  bool shows_own_memory(const Layout& layout) const;
  bool has_parts_of(const NodeKind& kind) const;
  void list_gres(const Layout& layout);
  void complete(const Layout& layout, TresId name, GresNeed& need);
  void give_gpus_their_share(const Layout& layout, GresNeed& need);
  void count_nodes(const Layout& layout, std::uint32_t node_limit);
  void find_room_on_a_node(const Layout& layout);
  void find_threads(const Config& config);
  void count_least_tasks();
  bool fills_its_cores(const Layout& layout) const;
  void find_size(const Layout& layout);
  void find_least_tres(const Layout& layout);
  std::uint64_t cpus_on(std::uint64_t nodes) const;
  TresAmounts tres_for(const Layout& layout, std::uint64_t nodes, std::uint64_t all_cpus,
                       Row typical_node) const;
};

}  // namespace fairwarp::slurm
