#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/core/node_set.hpp"

namespace fairwarp::slurm {

/// A node's lasting name. NodeIds go in the order of keys, so they shift as nodes come and go. A
/// node of the site that a controller begins with has its first NodeId for a key.
using NodeKey = std::uint64_t;

/// The nodes with keys from `first` to `last`, both included, that exist or ever will.
struct KeyRange {
  NodeKey first = 0;
  NodeKey last = 0;
};
using KeyRanges = std::vector<KeyRange>;

/// Turns keys into NodeIds and back. With keys 1, 2, 3 and 7, the range 2-9 is nodes 1 to 3, and
/// those are the ranges 2-3 and 7-7.
class NodeKeys {
 public:
  /// They ascend.
  explicit NodeKeys(Column<NodeId, NodeKey> keys) : keys_(std::move(keys)) {}

  NodeKey operator[](NodeId node) const { return keys_[node]; }
  std::optional<NodeId> find(NodeKey key) const;
  /// It may be empty.
  NodeRun run_in(KeyRange range) const;
  /// The ranges may overlap, and come in any order.
  NodeList nodes_in(std::span<const KeyRange> ranges) const;
  /// Ascending. Every key in them is one of these nodes'.
  KeyRanges ranges_of(std::span<const NodeRun> nodes) const;

 private:
  Column<NodeId, NodeKey> keys_;
};

}  // namespace fairwarp::slurm
