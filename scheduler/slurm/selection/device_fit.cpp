// How the devices that a job asks for decide which of a node's cores it is offered.

#include <algorithm>
#include <bitset>
#include <numeric>

#include "scheduler/slurm/selection/node_offer.hpp"

namespace fairwarp::slurm {
namespace {

constexpr Amount kNoCap = Amount{1} << 40;

/// Narrows an offer for one GresNeed. The job's *home* sockets are those that its devices are on.
class DeviceFit {
 public:
  DeviceFit(const Needs& needs, const GresNeed& need, const NodeShape& shape, Row used, Reach reach,
            NodeOffer& offer)
      : needs_(needs),
        need_(need),
        shape_(shape),
        offer_(offer),
        free_(need, shape, used),
        free_memory_(shape.capacity[kMemorySlot] - used[kMemorySlot]),
        threads_(needs.threads_for_devices(shape)),
        is_first_try_(reach == Reach::kNear),
        keeps_near_(is_first_try_ || needs.enforces_binding),
        cpus_each_(need.cpus_each > 0 || !is_first_try_ ? need.cpus_each : need.likely_cpus_each) {}

  /// Returns whether the node can serve the job.
  bool run() {
    if (!find_cap()) return false;
    if (needs_.is_linear) {
      offer_.devices.push_back(free_.total);
      return true;
    }
    choose_home_sockets();
    if (!count_devices_and_tasks()) return false;
    for (std::uint32_t socket = 0; keeps_near_ && socket < shape_.sockets; ++socket) {
      if (!is_home_[socket]) drop_cores(socket, offer_.cores[socket]);
    }
    drop_spare_restricted_cores();
    return fit_cores();
  }

 private:
  Amount cores() const { return sum_of(offer_.cores, shape_); }

  /// A job that counts its GPUs for each socket makes do with those of one.
  Amount fewest() const {
    return std::max(
        {need_.per_socket > 0 ? need_.per_socket : need_.per_node, need_.per_task, Amount{1}});
  }

  /// The highest cores of a socket go first, and the restricted ones are its lowest.
  void drop_cores(std::uint32_t socket, Amount count) {
    offer_.cores[socket] -= static_cast<std::int32_t>(count);
    offer_.restricted[socket] = std::min(offer_.restricted[socket], offer_.cores[socket]);
    offer_.cpus = std::min(offer_.cpus, cores() * threads_);
  }

  void drop_devices(std::uint32_t socket, Amount kept) {
    free_.total -= free_.on_socket[socket] - kept;
    free_.on_socket[socket] = kept;
  }

  /// Leaves out the devices that their sockets rule out. Returns those beside a free core.
  Amount drop_unusable_devices() {
    Amount without_cores = 0;
    for (std::uint32_t socket = 0; socket < shape_.sockets; ++socket) {
      const Amount there = free_.on_socket[socket];
      if (need_.per_socket > 0) {
        drop_devices(socket, there < need_.per_socket ? 0 : need_.per_socket);
        if (there < need_.per_socket && needs_.enforces_binding && free_.anywhere == 0) {
          drop_cores(socket, offer_.cores[socket]);
        }
      }
      if (offer_.cores[socket] > 0) continue;
      if (needs_.enforces_binding) drop_devices(socket, 0);
      without_cores += free_.on_socket[socket];
    }
    return free_.total - without_cores;
  }

  /// Finds the most devices that the job could use here, by its request, the cores and the memory.
  bool find_cap() {
    const Amount near = drop_unusable_devices();
    if (need_.is_shared && !needs_.spreads_shares) cap_ = free_.on_one_gpu;
    if (!needs_.is_whole && need_.per_socket == 0 && need_.per_node + need_.per_job > 0) {
      cap_ = std::min(cap_, need_.per_node > 0 ? need_.per_node : need_.per_job);
    }
    if (need_.cpus_each > 0) {
      if (offer_.cpus < need_.cpus_each * need_.least_on_node) return false;
      cap_ = std::min(cap_, cores() * shape_.cpus_per_core / need_.cpus_each);
    }
    const Amount all = free_.total;
    if (need_.memory_each > 0) {
      cap_ = std::min(cap_, free_memory_ / need_.memory_each);
      free_.total = std::min(free_.total, free_memory_ / need_.memory_each);
    }
    if (need_.is_gpu) {
      offer_.wealth += free_.total;
      offer_.near_gpus += std::min(near, cap_);
    }
    // A job that takes the whole node takes all these devices, with their CPUs and memory.
    return std::min(free_.total, cap_) >= std::max(need_.least_on_node, needs_.is_whole ? all : 0);
  }

  /// Takes sockets, those with the most free cores first, until they have the devices.
  void choose_home_sockets() {
    wanted_ = cap_;
    if (need_.per_job > 0) {
      const Amount for_others = needs_.ties_cpus_to_gpus ? needs_.min_nodes - 1 : 0;
      wanted_ = std::min(cap_, std::max<Amount>(need_.per_job - for_others, 1));
    }
    std::array<std::uint32_t, kMostSockets> all{};
    const std::span<std::uint32_t> order = std::span(all).first(shape_.sockets);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, {}, [&](std::uint32_t i) { return std::pair(-offer_.cores[i], i); });

    const Amount least_cores =
        divided_up(Amount{needs_.least_tasks_per_node} * needs_.cpus_per_task, threads_);
    count_ = free_.anywhere;
    for (const std::uint32_t socket : order) {
      Amount there = free_.on_socket[socket];
      if (keeps_near_ && cpus_each_ > 0) {
        there = std::min(there, offer_.cores[socket] * threads_ / cpus_each_);
      }
      if (free_.anywhere + there < std::max<Amount>(need_.per_socket, 1) && is_first_try_) {
        drop_cores(socket, std::clamp<Amount>(cores() - least_cores, 0, offer_.cores[socket]));
      }
      if (keeps_near_ && offer_.cores[socket] == 0) continue;
      const bool is_lacking = count_ < (need_.per_node > 0 ? need_.per_node : wanted_);
      is_home_[socket] =
          free_.anywhere > 0 || (is_lacking && (there > 0 || !needs_.ties_cpus_to_gpus));
      count_ += there;
    }
  }

  bool count_devices_and_tasks() {
    if (need_.per_node > 0) count_ = std::min(count_, need_.per_node);
    if (needs_.offers_only_wanted_gpus || cpus_each_ > 0 || need_.is_shared)
      count_ = std::min(count_, wanted_);
    if (cpus_each_ > 0) count_ = std::min(count_, offer_.cpus / cpus_each_);
    if (count_ < fewest()) return false;

    const Amount least = needs_.least_tasks_per_node;
    Amount& tasks = offer_.tasks;
    tasks = std::min({tasks, needs_.most_tasks_on(shape_), offer_.cpus / needs_.cpus_per_task});
    if (cpus_each_ > 0 && needs_.ties_cpus_to_gpus) {
      const Amount cpus = cpus_each_ * count_;
      const bool is_short = cpus < needs_.least_offer;
      tasks = std::min(tasks, is_short ? least : cpus / needs_.cpus_per_task);
    }
    if (need_.per_task > 0) tasks = std::min(tasks, count_ / need_.per_task);
    if (need_.tasks_each > 0) {
      tasks = std::min(tasks, count_ * need_.tasks_each) / need_.tasks_each * need_.tasks_each;
    }
    tasks -= tasks % least;
    keep_devices_to_tasks();
    return tasks > 0;
  }

  void keep_devices_to_tasks() {
    if (need_.per_node > 0) return;
    if (need_.per_task > 0) count_ = std::min(count_, offer_.tasks * need_.per_task);
    if (need_.tasks_each > 0) count_ = std::min(count_, offer_.tasks / need_.tasks_each);
  }

  /// A job may use only the restricted cores that go with the GPUs that it gets.
  void drop_spare_restricted_cores() {
    if (!need_.is_gpu || needs_.is_whole) return;
    Amount spare = sum_of(offer_.restricted, shape_) - count_ * shape_.restricted_per_gpu;
    for (const bool at_home : {false, true}) {
      for (std::uint32_t socket = 0; socket < shape_.sockets && spare > 0; ++socket) {
        if (is_home_[socket] != at_home) continue;
        const Amount dropped = std::min<Amount>(spare, offer_.restricted[socket]);
        offer_.restricted[socket] -= static_cast<std::int32_t>(dropped);
        drop_cores(socket, dropped);
        spare -= dropped;
      }
    }
  }

  Amount cores_for_tasks() const {
    if (needs_.tasks_per_core == 1)
      return offer_.tasks * divided_up(needs_.cpus_per_task, threads_);
    return divided_up(offer_.tasks * needs_.cpus_per_task, threads_);
  }

  /// Leaves the offer the cores that its tasks and devices need, and no others.
  bool fit_cores() {
    const Amount free = cores();
    while (offer_.tasks > 0 && cores_for_tasks() > free) --offer_.tasks;
    if (offer_.tasks < needs_.least_tasks_per_node) return false;
    keep_devices_to_tasks();

    const auto homes = static_cast<Amount>(is_home_.count());
    Amount needed = cores_for_tasks();
    if (cpus_each_ > 0) {
      const Amount cpus = cpus_each_ * (need_.per_socket > 0 ? need_.per_socket * homes : count_);
      offer_.tasks = std::min(offer_.tasks, cpus);
      needed = std::max(needed, divided_up(cpus, threads_));
    }
    if (needs_.enforces_binding) needed = std::max(needed, homes);
    // Slurm counts --mincpus elsewhere, but the job must get those CPUs from these cores.
    needed = std::max(needed, divided_up(needs_.min_cpus_per_node, threads_));
    if (needed > free || (needs_.enforces_binding && needed * threads_ > offer_.cpus)) return false;
    // Releases that offer whole tasks also leave whole sockets alone.
    if (needs_.cpu_unit != CpuUnit::kSocket || !needs_.offers_whole_tasks) keep_cores(needed);

    Amount devices = needs_.ties_cpus_to_gpus ? std::min(free_.total, count_) : free_.total;
    if (cpus_each_ > 0) devices = std::min(devices, offer_.cpus / cpus_each_);
    offer_.devices.push_back(devices);
    if (needs_.enforces_binding || (need_.fixes_cpus && needs_.ties_cpus_to_gpus)) {
      const Amount cpus = needed * needs_.threads_on(shape_);
      offer_.least_cpus = offer_.least_cpus == 0 ? cpus : std::min(offer_.least_cpus, cpus);
    }
    return devices >= fewest();
  }

  /// The cores away from the devices go first, and then those of the fullest socket, one by one.
  void keep_cores(Amount needed) {
    Amount spare = cores() - needed;
    for (std::uint32_t socket = 0; socket < shape_.sockets && spare > 0; ++socket) {
      if (is_home_[socket] && shape_.sockets > 1) continue;
      const Amount dropped = std::min<Amount>(spare, offer_.cores[socket]);
      drop_cores(socket, dropped);
      spare -= dropped;
    }
    for (const auto sockets = std::span(offer_.cores).first(shape_.sockets); spare > 0; --spare) {
      const auto fullest = std::ranges::max_element(sockets) - sockets.begin();
      drop_cores(static_cast<std::uint32_t>(fullest), 1);
    }
  }

  const Needs& needs_;
  const GresNeed& need_;
  const NodeShape& shape_;
  NodeOffer& offer_;
  FreeDevices free_;
  Amount free_memory_;
  Amount threads_;
  bool is_first_try_;
  /// Whether only cores on the sockets of the devices count.
  bool keeps_near_;
  Amount cpus_each_;

  /// The most devices that the job could use here, the most that it wants, and those found.
  Amount cap_ = kNoCap;
  Amount wanted_ = 0;
  Amount count_ = 0;
  std::bitset<kMostSockets> is_home_;
};

/// The GPUs that a node may still count in the second try, if the first has cut them down to those
/// that the cores beside them serve.
Amount left_by_first_try(const Needs& needs, const NodeShape& shape, Row used,
                         const NodeOffer& uncut) {
  const GresNeed& need = needs.gres.front();
  if (needs.tries_count_gpus_afresh || !needs.tries_near_first || need.per_job == 0 ||
      need.cpus_each == 0) {
    return kNoCap;
  }
  NodeOffer near = uncut;
  const bool serves = DeviceFit(needs, need, shape, used, Reach::kNear, near).run();
  return serves ? near.devices.front() : kNoCap;
}

}  // namespace

Amount free_in(const GresNeed& need, const DeviceSlot& source, const NodeShape& shape, Row used) {
  const auto is_used = [&](std::uint32_t slot) { return used[slot] > 0; };
  if (std::ranges::any_of(source.rivals, is_used)) return 0;
  // A node runs MPS on one GPU at a time.
  if (need.is_mps && !is_used(source.slot) && std::ranges::any_of(need.slots, is_used)) return 0;
  return std::max<Amount>(shape.capacity[source.slot] - used[source.slot], 0);
}

FreeDevices::FreeDevices(const GresNeed& need, const NodeShape& shape, Row used) {
  for (const DeviceSlot& source : need.sources) {
    const Amount free = free_in(need, source, shape, used);
    (source.socket == kAnySocket || need.ignores_sockets ? anywhere : on_socket[source.socket]) +=
        free;
    on_one_gpu = std::max(on_one_gpu, free);
    total += free;
  }
}

void fit_to_devices(const Needs& needs, const NodeShape& shape, Row used, Reach reach,
                    NodeOffer& offer) {
  const Amount most = reach == Reach::kAny ? left_by_first_try(needs, shape, used, offer) : kNoCap;
  for (const GresNeed& need : needs.gres) {
    if (!DeviceFit(needs, need, shape, used, reach, offer).run()) {
      offer.cpus = 0;
      return;
    }
  }
  offer.devices.front() = std::min(offer.devices.front(), most);
  if (needs.is_linear || std::ranges::any_of(needs.gres, &GresNeed::fixes_cpus)) return;
  offer.cpus = std::min(offer.cpus, std::max({offer.tasks * needs.cpus_per_task, offer.least_cpus,
                                              Amount{needs.min_cpus_per_node}}));
}

}  // namespace fairwarp::slurm
