#include "scheduler/slurm/selection/node_weights.hpp"

#include <algorithm>
#include <vector>

namespace fairwarp::slurm {

void NodeWeights::restore(const NodeSet& nodes) {
  marks_.resize(layout_.nodes());
  nodes.for_each([&](NodeId node) { marks_[node] = {}; });
}

bool NodeWeights::prefer(const NodeSet& of_groups, const NodeSet& nodes) {
  const Nodes& all = layout_.site().nodes;
  std::vector<bool> is_begun(all.kinds.size());
  of_groups.for_each([&](NodeId node) {
    if (nodes.contains(node)) is_begun[index(all.kind[node])] = true;
  });
  bool has_marked = false;
  nodes.for_each([&](NodeId node) {
    if (!is_begun[index(all.kind[node])] || of_groups.contains(node)) return;
    marks_.resize(layout_.nodes());
    marks_[node].is_new_to_group = has_marked = true;
  });
  return has_marked;
}

/// If enough candidates have the memory, each is weighed as if all its cores were free, and those
/// that offer anything are then weighed as they are.
void NodeWeights::leave_gpus(const Offers& offers, const NodeSet& candidates) {
  const Needs& needs = offers.needs();
  if (needs.gres.empty()) return;
  const Amount memory = needs.memory_on(layout_.nothing(), needs.min_cpus_per_node);
  std::uint32_t count = 0;
  candidates.for_each([&](NodeId node) {
    count += layout_.capacity(node)[kMemorySlot] - offers.used(node)[kMemorySlot] >= memory ? 1 : 0;
  });
  if (count < needs.min_nodes) return;
  marks_.resize(layout_.nodes());
  std::vector<Amount> used(layout_.row_size());
  candidates.for_each([&](NodeId node) {
    if (offers.nodes().contains(node)) {
      marks_[node].gpus = offers.terms(node).near_gpus;
    } else if (!offers.is_held_whole(node)) {
      std::ranges::copy(offers.used(node).subspan(kMemorySlot, 1 + layout_.devices().size()),
                        used.begin() + kMemorySlot);
      const Terms terms(needs, node_offer(needs, layout_.shape(node), used, true, Reach::kAny));
      if (terms.cpus > 0) marks_[node].gpus = terms.near_gpus;
    }
  });
}

}  // namespace fairwarp::slurm
