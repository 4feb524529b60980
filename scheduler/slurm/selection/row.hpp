#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/site/nodes.hpp"

namespace fairwarp::slurm {

/// A *row* is what a node has, or a job has on it: CPUs, memory, each of Layout::devices(), and
/// then the cores of each socket if any node tells them apart, and last the slots of Sharing.
/// The CPUs are those of whole cores.
using Amount = std::int64_t;
using Row = std::span<const Amount>;
inline constexpr std::size_t kCpuSlot = 0;
inline constexpr std::size_t kMemorySlot = 1;
inline constexpr std::size_t kFirstDeviceSlot = 2;
inline constexpr std::uint32_t kSpecializedCore = 0xffffffff;

/// A slot of a row, for devices that are alike to selection.
struct DeviceSlot {
  TresId tres{};
  std::uint32_t socket = kAnySocket;
  std::uint32_t gpu = kNoGpu;
  std::uint32_t slot = 0;
  /// The slots of the same GPU: the whole device, and its shards or MPS.
  std::vector<std::uint32_t> rivals;
};

/// A kind of node as selection reads it.
struct NodeShape {
  std::vector<Amount> capacity;
  Amount cpus_per_core = 1;
  Amount cpus_per_socket = 1;
  std::uint32_t sockets = 1;
  /// It has more sockets than `sockets` says, and they count as one.
  bool has_merged_sockets = false;
  Amount specialized_cores = 0;
  /// Not 0 if it has restricted cores.
  Amount restricted_per_gpu = 0;
  /// 0 if rows have no slots for cores.
  std::size_t first_core_slot = 0;
  std::size_t slots_per_socket = 1;
  /// Where cores can be oversubscribed, the slot in which each core counts, or kSpecializedCore.
  std::vector<std::uint32_t> slot_of_core;
  /// The slot of each of NodeKind::device_groups().
  std::vector<std::uint32_t> group_slots;

  bool tracks_cores() const { return first_core_slot != 0; }
  /// That of a socket's open cores. The next is that of its restricted ones, if it can have any.
  std::size_t core_slot(std::uint32_t socket) const {
    return first_core_slot + socket * slots_per_socket;
  }
};

}  // namespace fairwarp::slurm
