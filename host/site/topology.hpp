#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/node_set.hpp"

namespace fairwarp {

enum class TopologyKind : std::uint8_t { kFlat, kTree, kBlock };

/// A switch of topology/tree. It has nodes or switches under it, never both.
struct Switch {
  std::string name;
  /// Positions in Topology::switches.
  std::vector<std::uint32_t> children;
  /// Every node below it.
  NodeList nodes;

  // link_switches() fills in these.
  /// Rising. A leaf of a fat tree has several.
  std::vector<std::uint32_t> parents;
  /// 0 for a leaf, and otherwise one more than its highest child.
  std::uint32_t level = 0;
};

/// Gives each switch its parents, its level and the nodes of its children. If the switches form a
/// loop it returns the first that is in or above one.
std::optional<std::uint32_t> link_switches(std::span<Switch> switches, std::uint32_t cluster_nodes);

/// A base block of topology/block.
struct Block {
  std::string name;
  NodeList nodes;
};

/// How nodes are connected. Switches and blocks are in the order of their file.
struct Topology {
  /// Its name in topology.yaml. That of topology.conf has none, and counts only while
  /// TopologyPlugin names its kind.
  std::string name;
  TopologyKind kind = TopologyKind::kFlat;
  std::vector<Switch> switches;
  std::vector<Block> blocks;
  /// BlockSizes, rising: the nodes of a base block, and then that times powers of two.
  std::vector<std::uint32_t> block_sizes;
};

}  // namespace fairwarp
