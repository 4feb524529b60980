#include "scheduler/slots/slot_map.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <span>

namespace fairwarp {

std::uint64_t SlotAllocation::slots() const {
  std::uint64_t total = 0;
  for (const Share& share : shares) total += std::uint64_t{share.nodes.count} * share.slots;
  return total;
}

NodeList SlotAllocation::nodes() const {
  NodeList runs;
  runs.reserve(shares.size());
  for (const Share& share : shares) runs.push_back(share.nodes);
  normalize(runs);
  return runs;
}

void SlotAllocation::add(NodeId node, std::uint32_t count) {
  if (shares.empty() || shares.back().slots != count ||
      shares.back().nodes.end_index() != index(node)) {
    shares.push_back({{node, 0}, count});
  }
  ++shares.back().nodes.count;
}

SlotMap::SlotMap(const Nodes& nodes)
    : nodes_(&nodes),
      used_(nodes.size(), 0),
      in_service_(NodeSet::none(nodes.size())),
      open_(in_service_),
      idle_(in_service_) {
  set_outages(NodeSet::none(nodes.size()));
}

/// Calls take(node, slots) for each node that first fit takes. Returns whether they are enough.
template <class Take>
bool SlotMap::walk(const SlotNeeds& needs, const NodeSet* within, Take take) const {
  if (needs.slots > free_slots_) return false;
  const std::span<const std::uint64_t> offered = (needs.is_exclusive ? idle_ : open_).words();
  std::uint32_t slots_left = needs.slots;
  std::uint32_t nodes_left = needs.min_nodes;
  for (std::size_t word = 0; word < offered.size(); ++word) {
    std::uint64_t bits = offered[word] & needs.pool->nodes.words()[word];
    if (within != nullptr) bits &= within->words()[word];
    for (; bits != 0; bits &= bits - 1) {
      const auto node = id_at<NodeId>(word * NodeSet::kWordBits + std::countr_zero(bits));
      const std::uint32_t room = capacity(node) - used_[node];
      if (room < needs.least_per_node) continue;
      // The job keeps back one slot for each further node that it must have.
      nodes_left -= nodes_left > 0 ? 1 : 0;
      const std::uint32_t count = std::min({room, needs.most_per_node, slots_left - nodes_left});
      take(node, needs.is_exclusive ? room : count);
      slots_left -= count;
      if (slots_left == 0) return true;
    }
  }
  return false;
}

std::optional<SlotAllocation> SlotMap::place(const SlotNeeds& needs, const NodeSet* within) const {
  SlotAllocation allocation;
  const auto add = [&](NodeId node, std::uint32_t count) { allocation.add(node, count); };
  if (!walk(needs, within, add)) return std::nullopt;
  return allocation;
}

bool SlotMap::fits(const SlotNeeds& needs, const NodeSet* within) const {
  return walk(needs, within, [](NodeId, std::uint32_t) {});
}

void SlotMap::change(const SlotAllocation& allocation, bool takes) {
  for (const SlotAllocation::Share& share : allocation.shares) {
    for_each_node({&share.nodes, 1}, [&](NodeId node) {
      assert(share.slots <= (takes ? capacity(node) - used_[node] : used_[node]));
      free_slots_ -= free(node);
      used_[node] = takes ? used_[node] + share.slots : used_[node] - share.slots;
      list_node(node);
    });
  }
}

/// Its free slots are not yet in the total.
void SlotMap::list_node(NodeId node) {
  const bool is_open = in_service_.contains(node) && used_[node] < capacity(node);
  is_open ? open_.insert(node) : open_.erase(node);
  is_open&& used_[node] == 0 ? idle_.insert(node) : idle_.erase(node);
  free_slots_ += free(node);
}

void SlotMap::set_outages(const NodeSet& out_of_service) {
  free_slots_ = 0;
  for (std::uint32_t i = 0; i < nodes_->size(); ++i) {
    const NodeId node{i};
    const bool serves = nodes_->state[node] == NodeState::kUp && !out_of_service.contains(node);
    serves ? in_service_.insert(node) : in_service_.erase(node);
    list_node(node);
  }
}

}  // namespace fairwarp
