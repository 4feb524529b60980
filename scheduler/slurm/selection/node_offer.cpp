#include "scheduler/slurm/selection/node_offer.hpp"

#include <algorithm>

namespace fairwarp::slurm {
namespace {

/// Whether the node offers the job nothing, whatever is free. `--threads-per-core` asks for CPUs,
/// so it rules out a node whose CPUs count cores.
bool is_ruled_out(const Needs& needs, const NodeShape& shape, Row used) {
  return (needs.is_whole && used[kCpuSlot] > 0) ||
         (needs.request->threads_per_core > shape.cpus_per_core && !needs.is_linear &&
          needs.tasks_per_core == 0);
}

/// Of so many free CPUs with room for so many tasks, those that the job's tasks can use. A task
/// does not span nodes, and a core that is begun counts in full, except under CR_CPU.
Amount cpus_of_tasks(const Needs& needs, Amount free, Amount tasks, Amount threads, bool in_full) {
  const Amount each = needs.cpus_per_task;
  if (needs.has_own_cores(threads)) return free / (divided_up(each, threads) * threads) * each;
  Amount cpus = each == 1 ? tasks : std::min(tasks, free / each) * each;
  if (each > 1 && !needs.offers_whole_tasks) cpus = free;
  if (needs.offers_fit_tasks && (needs.is_whole || !in_full)) {
    cpus = std::min<Amount>(cpus, needs.task_cpus_per_node);
  }
  return threads == 1 || needs.cpu_unit == CpuUnit::kCpu ? cpus
                                                         : divided_up(cpus, threads) * threads;
}

/// Those of `cpus` that the partition's cap and the free memory allow, or 0 if they are too few.
Amount within_limits(const Needs& needs, const NodeShape& shape, Row used, Amount cpus) {
  const Row capacity = shape.capacity;
  if (needs.is_whole && !needs.is_linear && !needs.request->takes_any_size &&
      capacity[kCpuSlot] > needs.max_cpus_per_node)
    return 0;
  cpus = std::min(cpus, needs.max_cpus_per_node - used[needs.capped_slot]);
  const Amount free_memory = capacity[kMemorySlot] - used[kMemorySlot];
  if (needs.memory.per == Memory::Per::kNode && needs.memory_on(capacity, 0) > free_memory)
    return 0;
  if (needs.memory.per == Memory::Per::kCpu) {
    Amount served = free_memory / static_cast<Amount>(needs.memory.mib);
    if (needs.is_linear && served < capacity[kCpuSlot] && !needs.request->takes_any_size) return 0;
    // A task that has a core to itself is charged for all its threads.
    if (needs.tasks_per_core == 1 && needs.cpus_per_task == 1 && needs.cpu_unit != CpuUnit::kCpu) {
      served /= shape.cpus_per_core;
    }
    if (served < cpus) {
      if (needs.is_whole) return 0;
      const Amount unit = needs.unit_on(shape);
      cpus -= divided_up(cpus - served, unit) * unit;
    }
    if (needs.cpus_per_task > 1) cpus -= cpus % needs.cpus_per_task;
  }
  return cpus < needs.least_offer ? 0 : cpus;
}

/// Fills in the cores that the job may use, and returns whether they lie on enough sockets.
bool find_free_cores(const Needs& needs, const NodeShape& shape, Row used, NodeOffer& offer) {
  // Jobs whose cores are not known may overfill a socket, so the node's total has the last word.
  Amount left = (shape.capacity[kCpuSlot] - used[kCpuSlot]) / shape.cpus_per_core;
  left -= std::max<Amount>(needs.request->specialized_cores - shape.specialized_cores, 0);
  if (!shape.tracks_cores()) offer.cores[0] = static_cast<std::int32_t>(std::max<Amount>(left, 0));
  const auto take = [&](std::size_t slot) {
    const Amount free = std::max<Amount>(std::min(shape.capacity[slot] - used[slot], left), 0);
    left -= free;
    return static_cast<std::int32_t>(free);
  };
  std::uint32_t sockets = 0;
  for (std::uint32_t socket = 0; shape.tracks_cores() && socket < shape.sockets; ++socket) {
    const std::size_t slot = shape.core_slot(socket);
    const bool has_restricted = shape.restricted_per_gpu > 0;
    const bool is_begun = used[slot] > 0 || (has_restricted && used[slot + 1] > 0);
    if (needs.cpu_unit == CpuUnit::kSocket && is_begun) continue;
    const bool may_use_restricted = has_restricted && (needs.wants_gpus || needs.is_whole);
    const std::int32_t restricted = may_use_restricted ? take(slot + 1) : 0;
    const std::int32_t cores = restricted + take(slot);
    if (shape.sockets > 1 && cores < std::max<Amount>(needs.request->cores_per_socket, 1)) continue;
    offer.cores[socket] = cores;
    offer.restricted[socket] = restricted;
    ++sockets;
  }
  if (shape.sockets > 1) return sockets >= needs.request->sockets_per_node;
  return shape.has_merged_sockets || needs.is_linear ||
         offer.cores[0] >= Amount{needs.request->cores_per_socket};
}

void keep_cores(NodeOffer& offer, std::uint32_t socket, Amount most) {
  offer.cores[socket] = static_cast<std::int32_t>(std::min<Amount>(offer.cores[socket], most));
  offer.restricted[socket] = std::min(offer.restricted[socket], offer.cores[socket]);
}

/// Cuts each socket down to the cores of `--ntasks-per-socket`. Returns the most tasks in all.
Amount keep_to_tasks_per_socket(const Needs& needs, const NodeShape& shape, Amount threads,
                                NodeOffer& offer) {
  const Amount most = needs.request->tasks_per_socket;
  if (most == 0 || shape.has_merged_sockets) return sum_of(offer.cores, shape) * threads;
  Amount tasks = 0;
  for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
    tasks += std::min(offer.cores[socket] * threads, most);
    keep_cores(offer, socket, divided_up(most * needs.cpus_per_task, threads));
  }
  return tasks;
}

}  // namespace

Amount plain_offer(const Needs& needs, const NodeShape& shape, Row used, bool in_full) {
  if (is_ruled_out(needs, shape, used)) return 0;
  const Amount threads = needs.threads_on(shape);
  Amount free = shape.capacity[kCpuSlot] - used[kCpuSlot];
  if (shape.cpus_per_core > 1) free = free / shape.cpus_per_core * threads;
  if (free < needs.least_offer) return 0;
  return within_limits(needs, shape, used, cpus_of_tasks(needs, free, free, threads, in_full));
}

NodeOffer node_offer(const Needs& needs, const NodeShape& shape, Row used, bool in_full,
                     Reach reach) {
  NodeOffer offer;
  if (is_ruled_out(needs, shape, used) || !find_free_cores(needs, shape, used, offer)) {
    return offer;
  }
  const Amount threads = needs.threads_on(shape);
  const Amount tasks = keep_to_tasks_per_socket(needs, shape, threads, offer);
  Amount cpus = sum_of(offer.cores, shape) * threads;
  if (tasks < needs.least_tasks_per_node) return offer;

  if (needs.gres.empty() || needs.is_linear) {
    cpus = cpus_of_tasks(needs, cpus, tasks, threads, in_full);
    // The lowest cores are the ones on offer.
    Amount left = needs.cores_for(cpus, threads);
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      keep_cores(offer, socket, left);
      left -= offer.cores[socket];
    }
  }
  offer.wealth = offer.cpus = within_limits(needs, shape, used, cpus);
  if (offer.cpus > 0 && !needs.gres.empty()) fit_to_devices(needs, shape, used, reach, offer);
  return offer;
}

}  // namespace fairwarp::slurm
