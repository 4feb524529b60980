#pragma once

#include <cstdint>

#include "scheduler/slurm/selection/offers.hpp"

namespace fairwarp::slurm {

/// The weights by which selection orders nodes: the site's, and what Slurm adds to them for a job.
/// Without Release::trials_restore_weights, what it adds stays for later trials of other jobs.
class NodeWeights {
 public:
  explicit NodeWeights(const Layout& layout) : layout_(layout) {}

  /// Below the node's own weight come the GPUs that it lacks beside its free cores.
  std::uint64_t of(NodeId node, const Offers& offers) const {
    const Marks marks = marks_.empty() ? Marks{} : marks_[node];
    const std::uint64_t own = (is_last_resort(node) ? kAboveAnyWeight : 0) +
                              layout_.site().nodes.kind_of(node).weight +
                              (marks.is_new_to_group ? 1 : 0);
    const Needs& needs = offers.needs();
    if (needs.weighs_gpus) return own << 8 | (0xff - offers.terms(node).near_gpus);
    return own << 8 | (0xff - (needs.gres.empty() ? marks.gpus : 0));
  }

  /// A job in a FLEX reservation starts on other nodes than these only as a last resort. Null
  /// ends that.
  void favour(const NodeList* nodes) { favoured_ = nodes; }
  bool is_last_resort(NodeId node) const {
    return favoured_ != nullptr && overlap({node, 1}, *favoured_) == 0;
  }
  bool favours_any() const { return favoured_ != nullptr; }

  void restore_all() { marks_.clear(); }
  void restore(const NodeSet& nodes);

  /// A job under a limit on nodes prefers those that its groups have. Of each kind on which they
  /// have any of `nodes`, the others get heavier. Returns whether any does.
  bool prefer(const NodeSet& of_groups, const NodeSet& nodes);

  /// Leaves the GPUs that a selection among these offers has weighed.
  void leave_gpus(const Offers& offers, const NodeSet& candidates);

 private:
  static constexpr std::uint64_t kAboveAnyWeight = std::uint64_t{1} << 33;

  struct Marks {
    bool is_new_to_group = false;
    std::uint8_t gpus = 0;
  };

  const Layout& layout_;
  const NodeList* favoured_ = nullptr;
  /// Empty while no node has any.
  Column<NodeId, Marks> marks_;
};

}  // namespace fairwarp::slurm
