#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/tres.hpp"
#include "kernels/core/node_set.hpp"

namespace fairwarp {

enum class KindId : std::uint32_t {};

/// A node with more sockets than this is taken to have one.
inline constexpr std::uint32_t kMostSockets = 16;
inline constexpr std::uint32_t kAnySocket = 0xffffffff;
inline constexpr std::uint32_t kNoGpu = 0xffffffff;

enum class CoreRole : std::uint8_t {
  kOpen,
  kSpecialized,  ///< kept for the system
  kRestricted,   ///< kept for jobs with GPUs
};

/// Devices of one GRES that are in one place.
struct DeviceGroup {
  TresId tres{};
  std::uint64_t count = 0;
  /// The number of its first device among all of that GRES, whatever their type.
  std::uint32_t first_index = 0;
  std::uint32_t socket = kAnySocket;
  /// On a node with shards or MPS, the GPU that the group is, or is the shares of.
  std::uint32_t gpu = kNoGpu;

  auto operator<=>(const DeviceGroup&) const = default;
};

/// What equal nodes have in common.
struct NodeKind {
  /// The CPUs that jobs may use.
  std::uint32_t cpus = 1;
  /// CPUs in the units that CR_Core and CR_Socket hand out.
  std::uint32_t cpus_per_core = 1;
  std::uint32_t cpus_per_socket = 1;
  /// MiB that jobs may use.
  std::uint64_t memory = 1;
  /// Each device once: under its type if it has one, such as `gres/gpu:a100`.
  TresAmounts gres;
  /// Sorted.
  std::vector<std::string> features;
  std::uint32_t weight = 1;
  /// What a controller counts of it for the TRES factor. If absent, it is worked out from the rest.
  std::optional<TresAmounts> shown_tres;

  /// The sockets that selection tells apart.
  std::uint32_t sockets = 1;
  /// More than `cpus_per_core` where CPUs counts cores.
  std::uint32_t threads_per_core = 1;
  /// Socket by socket. It may be empty if there is one socket and all its cores are open.
  std::vector<CoreRole> cores;
  /// RestrictedCoresPerGPU.
  std::uint32_t restricted_per_gpu = 0;
  /// Where each of `gres` is. Empty if none belongs to a socket or shares a GPU.
  std::vector<DeviceGroup> devices;
  /// MemSpecLimit and TmpDisk, in MiB.
  std::uint64_t specialized_memory = 0;
  std::uint64_t temporary_disk = 0;

  std::uint32_t socket_of(std::uint32_t core) const {
    return core / static_cast<std::uint32_t>(cores.size() / sockets);
  }
  /// `devices`, or else a group for each of `gres`.
  std::vector<DeviceGroup> device_groups() const;

  auto operator<=>(const NodeKind&) const = default;
};

/// From the best to the worst.
enum class NodeState : std::uint8_t {
  kUp,
  kFailing,  ///< FAIL, or not responding: as if drained, but sinfo counts it as idle
  kDrained,  ///< finishes its jobs and takes no more
  kDown,
  kFuture,  ///< configured, but not yet part of the cluster
};

/// Whether `a` comes before `b` in Slurm's order of nodes, where numbers compare as numbers: b1,
/// n2, n10.
bool node_name_precedes(std::string_view a, std::string_view b);

/// A cluster's nodes, in the order of node_name_precedes().
struct Nodes {
  Column<KindId, NodeKind> kinds;
  Column<NodeId, KindId> kind;
  Column<NodeId, NodeState> state;
  /// Empty on a machine that was made for a trace. Its nodes are n1, n2 and so on.
  Column<NodeId, std::string> names;

  std::uint32_t size() const { return static_cast<std::uint32_t>(kind.size()); }
  const NodeKind& kind_of(NodeId node) const { return kinds[kind[node]]; }
  std::string name(NodeId node) const;
  std::optional<NodeId> find(std::string_view node_name) const;
};

}  // namespace fairwarp
