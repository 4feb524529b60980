#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/slots/slot_needs.hpp"

namespace fairwarp {

/// The processor slots that a job holds.
struct SlotAllocation {
  struct Share {
    NodeRun nodes;
    /// How many the job holds on each of those nodes.
    std::uint32_t slots = 0;

    bool operator==(const Share&) const = default;
  };

  /// In the order of their nodes.
  std::vector<Share> shares;

  std::uint64_t slots() const;
  NodeList nodes() const;
  /// Nodes must be added in ascending order.
  void add(NodeId node, std::uint32_t count);
  bool operator==(const SlotAllocation&) const = default;
};

/// The free processor slots of each node. A policy may try placements on a copy.
class SlotMap {
 public:
  /// The nodes outlive it. Only those that are up take jobs.
  explicit SlotMap(const Nodes& nodes);

  std::uint32_t capacity(NodeId node) const { return nodes_->kind_of(node).cpus; }
  std::uint32_t used(NodeId node) const { return used_[node]; }
  /// The node's free slots, of which it has none while it is out of service.
  std::uint32_t free(NodeId node) const {
    return open_.contains(node) ? capacity(node) - used_[node] : 0;
  }
  std::uint64_t free_slots() const { return free_slots_; }
  /// The nodes in service that have a free slot, and those of them that have no job.
  const NodeSet& open() const { return open_; }
  const NodeSet& idle() const { return idle_; }
  const NodeSet& in_service() const { return in_service_; }

  /// First fit, from the lowest-numbered node of its pool, or of those also in `within`.
  std::optional<SlotAllocation> place(const SlotNeeds& needs,
                                      const NodeSet* within = nullptr) const;
  /// Whether place() would succeed.
  bool fits(const SlotNeeds& needs, const NodeSet* within = nullptr) const;

  /// Slots that nobody holds, even on nodes that are out of service.
  void take(const SlotAllocation& allocation) { change(allocation, true); }
  void release(const SlotAllocation& allocation) { change(allocation, false); }

  /// The given nodes take no more jobs. Every other node that is up returns to service.
  void set_outages(const NodeSet& out_of_service);

 private:
  template <class Take>
  bool walk(const SlotNeeds& needs, const NodeSet* within, Take take) const;
  void change(const SlotAllocation& allocation, bool takes);
  void list_node(NodeId node);

  const Nodes* nodes_;
  Column<NodeId, std::uint32_t> used_;
  NodeSet in_service_;
  NodeSet open_;
  NodeSet idle_;
  std::uint64_t free_slots_ = 0;
};

}  // namespace fairwarp
