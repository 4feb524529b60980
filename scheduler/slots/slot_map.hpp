#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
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
  void add(NodeRun nodes, std::uint32_t count);
  bool operator==(const SlotAllocation&) const = default;
};

/// What a job still lacks, as first fit goes through the nodes.
struct SlotsLacking {
  std::uint32_t slots;
  /// It keeps back one slot for each further node that it must have.
  std::uint32_t nodes;

  /// Takes at most `most` slots from each of the first nodes of `offered`, for as long as each
  /// gives the same, and drops those nodes. It lacks some slots, and neither argument is empty.
  SlotAllocation::Share take(NodeRun& offered, std::uint32_t most);
};

/// The free processor slots of each node. A policy may try placements on a copy.
///
/// Most nodes are idle or full, which two bitmaps say, so a change costs a step for each 64 nodes.
class SlotMap {
 public:
  /// The nodes outlive it. Only those that are up take jobs.
  explicit SlotMap(const Nodes& nodes);

  std::uint32_t capacity(NodeId node) const { return nodes_->kind_of(node).cpus; }
  std::uint32_t used(NodeId node) const;
  /// The node's free slots, of which it has none while it is out of service.
  std::uint32_t free(NodeId node) const {
    if (!open_.contains(node)) return 0;
    return capacity(node) - (idle_.contains(node) ? 0 : used_[node]);
  }
  std::uint64_t free_slots() const { return free_slots_; }
  /// The nodes in service that have a free slot, and those of them that have no job.
  const NodeSet& open() const { return open_; }
  const NodeSet& idle() const { return idle_; }
  const NodeSet& in_service() const { return service_->nodes; }

  /// Calls visit(stretch), in order and until it returns true, for the nodes of `within` whose bits
  /// are set in offered(word). A *stretch* is a run of at most `longest` idle nodes of one size, or
  /// any other node by itself. Returns whether it was stopped.
  template <class Offered, class Visit>
  bool for_each_stretch(NodeRun within, std::uint32_t longest, Offered offered, Visit visit) const {
    constexpr std::uint32_t kBits = NodeSet::kWordBits;
    const std::uint32_t stop = within.end_index();
    for (std::uint32_t first = within.begin_index(); first < stop;) {
      std::uint32_t word = first / kBits;
      std::uint64_t bits = offered(word) & ~std::uint64_t{0} << first % kBits;
      while (bits == 0 && ++word * kBits < stop) bits = offered(word);
      first = word * kBits + std::countr_zero(bits);
      if (first >= stop) break;

      std::uint32_t end = first + 1;
      if (longest > 1 && idle_.contains(NodeId{first})) {
        end = std::min(end_of_likes(first), first + std::min(longest, stop - first));
        std::uint64_t others = ~(bits & idle_.words()[word]) & ~std::uint64_t{0} << first % kBits;
        for (; others == 0 && (word + 1) * kBits < end; ++word) {
          others = ~(offered(word + 1) & idle_.words()[word + 1]);
        }
        end = std::min(end, word * kBits + std::countr_zero(others));
      }
      if (visit(NodeRun{NodeId{first}, end - first})) return true;
      first = end;
    }
    return false;
  }
  NodeRun all_nodes() const { return {NodeId{0}, nodes_->size()}; }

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
  /// It changes only with outages, so copies share it.
  struct Service {
    NodeSet nodes;
    /// Where each run of nodes ends that have one size, and are all in service or all out of it.
    std::vector<std::uint32_t> ends;
  };

  std::uint32_t end_of_likes(std::uint32_t node) const {
    return *std::ranges::upper_bound(service_->ends, node);
  }
  template <class Take>
  bool walk(const SlotNeeds& needs, const NodeSet* within, Take take) const;
  void change(const SlotAllocation& allocation, bool takes);
  void change_whole(NodeRun nodes, std::uint32_t each, bool takes);
  void set_used(NodeId node, std::uint32_t slots);

  const Nodes* nodes_;
  std::shared_ptr<const Service> service_;
  NodeSet open_;
  NodeSet idle_;
  /// Up to date only for nodes that are partly used or out of service, and empty until one of those
  /// has a job.
  Column<NodeId, std::uint32_t> used_;
  std::uint64_t free_slots_ = 0;
};

}  // namespace fairwarp
