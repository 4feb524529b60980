#include "scheduler/slots/slot_map.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <span>
#include <utility>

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

void SlotAllocation::add(NodeRun nodes, std::uint32_t count) {
  if (shares.empty() || shares.back().slots != count ||
      shares.back().nodes.end_index() != nodes.begin_index()) {
    shares.push_back({{nodes.first, 0}, count});
  }
  shares.back().nodes.count += nodes.count;
}

SlotAllocation::Share SlotsLacking::take(NodeRun& offered, std::uint32_t most) {
  const std::uint32_t each = std::min(most, slots - (nodes > 0 ? nodes - 1 : 0));
  std::uint32_t count = std::min(offered.count, slots);
  if (each > 1) count = std::min({count, slots / each, (slots - nodes) / (each - 1)});
  slots -= count * each;
  nodes -= std::min(nodes, count);
  const NodeRun taken{offered.first, count};
  offered = {NodeId{taken.end_index()}, offered.count - count};
  return {taken, each};
}

SlotMap::SlotMap(const Nodes& nodes)
    : nodes_(&nodes),
      service_(std::make_shared<Service>(Service{NodeSet::none(nodes.size())})),
      open_(in_service()),
      idle_(in_service()) {
  set_outages(NodeSet::none(nodes.size()));
}

/// Calls take(nodes, slots) for the nodes that first fit takes. Returns whether they are enough.
template <class Take>
bool SlotMap::walk(const SlotNeeds& needs, const NodeSet* within, Take take) const {
  if (needs.slots > free_slots_) return false;
  const auto offered = [open = (needs.is_exclusive ? idle_ : open_).words(),
                        pool = needs.pool->nodes.words(),
                        allowed = (within != nullptr ? *within : needs.pool->nodes).words()](
                           std::size_t word) { return open[word] & pool[word] & allowed[word]; };
  SlotsLacking lacking{needs.slots, needs.min_nodes};
  return for_each_stretch(all_nodes(), needs.slots, offered, [&](NodeRun stretch) {
    const std::uint32_t room = free(stretch.first);
    while (room >= needs.least_per_node && stretch.count > 0 && lacking.slots > 0) {
      const auto [nodes, slots] = lacking.take(stretch, std::min(room, needs.most_per_node));
      take(nodes, needs.is_exclusive ? room : slots);
    }
    return lacking.slots == 0;
  });
}

std::optional<SlotAllocation> SlotMap::place(const SlotNeeds& needs, const NodeSet* within) const {
  SlotAllocation allocation;
  const auto add = [&](NodeRun nodes, std::uint32_t count) { allocation.add(nodes, count); };
  if (!walk(needs, within, add)) return std::nullopt;
  return allocation;
}

bool SlotMap::fits(const SlotNeeds& needs, const NodeSet* within) const {
  return walk(needs, within, [](NodeRun, std::uint32_t) {});
}

std::uint32_t SlotMap::used(NodeId node) const {
  if (in_service().contains(node)) return capacity(node) - free(node);
  return used_.empty() ? 0 : used_[node];
}

inline void SlotMap::change_whole(NodeRun nodes, std::uint32_t each, bool takes) {
  assert(takes ? idle_.count_in(nodes) == nodes.count : open_.count_in(nodes) == 0);
  if (takes) {
    free_slots_ -= std::uint64_t{nodes.count} * each;
    open_.erase(nodes);
    idle_.erase(nodes);
  } else {
    free_slots_ += std::uint64_t{nodes.count} * each;
    open_.insert(nodes);
    idle_.insert(nodes);
  }
}

void SlotMap::change(const SlotAllocation& allocation, bool takes) {
  std::uint32_t likes_end = 0;
  // What a job takes of each of those nodes if it has them whole, where they are in service.
  std::optional<std::uint32_t> whole;
  for (const auto& [nodes, slots] : allocation.shares) {
    for (std::uint32_t first = nodes.begin_index(); first < nodes.end_index();) {
      if (first >= likes_end) {
        likes_end = end_of_likes(first);
        whole = in_service().contains(NodeId{first}) ? std::optional(capacity(NodeId{first}))
                                                     : std::nullopt;
      }
      const NodeRun likes{NodeId{first}, std::min(likes_end, nodes.end_index()) - first};
      first = likes.end_index();
      if (slots > 0 && slots == whole) {
        change_whole(likes, slots, takes);
        continue;
      }
      for_each_node({&likes, 1}, [&, count = slots](NodeId node) {
        assert(count <= (takes ? capacity(node) - used(node) : used(node)));
        set_used(node, takes ? used(node) + count : used(node) - count);
      });
    }
  }
}

void SlotMap::set_used(NodeId node, std::uint32_t slots) {
  free_slots_ -= free(node);
  const bool serves = in_service().contains(node);
  const bool is_open = serves && slots < capacity(node);
  is_open ? open_.insert(node) : open_.erase(node);
  (is_open && slots == 0) ? idle_.insert(node) : idle_.erase(node);
  if (slots > 0 && (is_open || !serves)) used_.resize(nodes_->size());
  if (!used_.empty()) used_[node] = slots;
  free_slots_ += free(node);
}

void SlotMap::set_outages(const NodeSet& out_of_service) {
  Service service{NodeSet::none(nodes_->size())};
  std::vector<std::pair<NodeId, std::uint32_t>> changed;
  std::pair<bool, std::uint32_t> last_likeness;
  for (std::uint32_t i = 0; i < nodes_->size(); ++i) {
    const NodeId node{i};
    const bool serves = nodes_->state[node] == NodeState::kUp && !out_of_service.contains(node);
    if (serves) service.nodes.insert(node);
    if (serves != in_service().contains(node)) changed.emplace_back(node, used(node));
    const std::pair likeness(serves, capacity(node));
    if (std::exchange(last_likeness, likeness) != likeness && i > 0) service.ends.push_back(i);
  }
  service.ends.push_back(nodes_->size());
  service_ = std::make_shared<Service>(std::move(service));
  for (const auto& [node, slots] : changed) set_used(node, slots);
}

}  // namespace fairwarp
