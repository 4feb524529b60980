#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "host/site/site.hpp"

namespace fairwarp {

/// The nodes on which some jobs may run.
struct NodePool {
  /// Dense, so that a policy can keep something for each pool.
  MaskId id{};
  NodeSet nodes;
};

/// A request as a scheduler that counts processor slots sees it.
struct SlotNeeds {
  /// The first partition that the request names.
  PartitionId partition{};
  /// The nodes of that partition that have its features and devices.
  const NodePool* pool = nullptr;
  std::uint32_t slots = 1;
  std::uint32_t min_nodes = 1;
  /// The job takes no node with fewer free slots, and so keeps within its maximum of nodes.
  std::uint32_t least_per_node = 1;
  std::uint32_t most_per_node = kUnlimitedCount;
  /// It takes idle nodes, and all their slots.
  bool is_exclusive = false;
};

/// The needs of each of a site's requests, worked out when they are first asked for. References
/// to them stay valid, even when the site gets more requests.
class SlotNeedsTable {
 public:
  /// With `gives_whole_nodes` every job is exclusive. The site outlives the table.
  SlotNeedsTable(const Site& site, bool gives_whole_nodes);

  const SlotNeeds& operator[](RequestId id) const;

 private:
  const NodePool& pool_of(const Request& request) const;

  const Site& site_;
  bool gives_whole_nodes_;
  mutable Column<RequestId, std::unique_ptr<SlotNeeds>> needs_;
  mutable std::map<NodeList, NodePool> pools_;
};

}  // namespace fairwarp
