#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/key_table.hpp"
#include "host/site/nodes.hpp"

namespace fairwarp {

/// A node as a NodeName line describes it. The defaults are Slurm's.
struct NodeSpec {
  std::optional<std::uint32_t> cpus;
  std::uint32_t boards = 1;
  std::optional<std::uint32_t> sockets;
  bool sockets_are_per_board = false;
  std::uint32_t cores_per_socket = 1;
  std::uint32_t threads_per_core = 1;
  std::uint64_t memory = 1;

  // Kept for the system.
  std::uint32_t spec_cores = 0;
  std::vector<std::uint32_t> spec_cpus;
  std::uint64_t spec_memory = 0;

  TresAmounts gres;
  /// Those marked no_consume.
  TresAmounts lasting_gres;
  /// Where scontrol shows the sockets of a GRES, an even part on each.
  std::vector<DeviceGroup> shown_places;
  std::uint32_t restricted_per_gpu = 0;
  std::uint64_t temporary_disk = 0;
  std::vector<std::string> features;
  std::uint32_t weight = 1;
  NodeState state = NodeState::kUp;

  std::uint64_t socket_count() const;
  /// CPUs may count threads, cores or sockets. Slurm replaces any other figure by the threads.
  std::uint64_t cpu_count() const;
  /// What is left for jobs. Throws InputError if that is nothing, or too much.
  NodeKind kind() const;
};

/// The keys of a NodeName line that Slurm has, and scontrol's names for them.
const KeyTable<NodeSpec, TresCatalog>& node_keys();

/// `0-3,8`.
std::vector<std::uint32_t> read_cpu_ids(std::string_view text);

/// From slurm.conf or scontrol: `DRAIN`, `MIXED+DRAIN`, `IDLE*`.
NodeState read_node_state(std::string_view text);

}  // namespace fairwarp
