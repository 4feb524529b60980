#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "scheduler/slurm/selection/offers.hpp"

namespace fairwarp::slurm {

/// A selection under way: the nodes taken so far, and what the job still lacks.
class Choice {
 public:
  Choice(const Layout& layout, const Offers& offers) : layout_(layout), offers_(offers) {}

  /// Starts with the job's required nodes, which all offer something.
  void reset() {
    const Needs& needs = offers_.needs();
    taken_.clear();
    lacking_ = {needs.wanted_nodes, needs.cpus,
                needs.gres.empty() ? 0 : needs.gres.front().per_job};
    for_each_node(needs.request->required_nodes, [&](NodeId node) { add(node); });
  }

  const Layout& layout() const { return layout_; }
  const Offers& offers() const { return offers_; }
  std::uint32_t weight(NodeId node) const { return layout_.site().nodes.kind_of(node).weight; }
  bool is_required(NodeId node) const {
    const NodeList& required = offers_.needs().request->required_nodes;
    return !required.empty() && overlap({node, 1}, required) > 0;
  }
  std::span<const NodeId> taken() const { return taken_; }
  const Supply& lacking() const { return lacking_; }

  /// Whether this supply would give the job all that it lacks, if only with its fewest nodes.
  bool is_enough(const Supply& supply) const {
    const Needs& needs = offers_.needs();
    return supply.nodes >= lacking_.nodes - (needs.wanted_nodes - needs.min_nodes) &&
           supply.cpus >= lacking_.cpus && supply.gres >= lacking_.gres;
  }
  bool is_acceptable() const { return is_enough({}); }
  /// Whether it has all that it wants, or may take no more nodes.
  bool is_over() const { return room() == 0 || (lacking_.nodes <= 0 && is_acceptable()); }

  /// Takes a node, unless it is required, the choice is over, or it is the last and will not do.
  void take(NodeId node) {
    if (is_over() || is_required(node)) return;
    if (room() > 1 || is_enough(offers_.supply(node))) add(node);
  }
  void take_in_order(std::span<const NodeId> nodes) {
    for (auto node = nodes.begin(); node != nodes.end() && !is_over(); ++node) take(*node);
  }

 private:
  std::size_t room() const { return offers_.needs().max_nodes - taken_.size(); }

  void add(NodeId node) {
    const Supply supply = offers_.supply(node);
    taken_.push_back(node);
    lacking_ += {-1, -supply.cpus, -supply.gres};
  }

  const Layout& layout_;
  const Offers& offers_;
  std::vector<NodeId> taken_;
  Supply lacking_;
};

// Slurm's ways to choose. Each takes nodes from `pool`, which lists offering nodes in order.

/// By *runs* of consecutive nodes: one with a required node, then the lower weight, then the
/// smallest that is enough, or else the largest. Under select/linear weight does not count here.
///
/// With 6, 8, 3 and 8 CPUs free, a job of 3 takes the third node. One of 4 then takes the fourth,
/// not the first, because the runs now have 14 and 8.
void take_best_fit(Choice& choice, std::span<const NodeId> pool);

/// Whether `challenger` displaces `best` among runs or leaves that are compared in order. One that
/// is not enough but larger displaces even one that is enough.
inline bool fits_better(const Choice& choice, const Supply& challenger, const Supply& best) {
  if (!choice.is_enough(challenger)) return challenger.cpus > best.cpus;
  return !choice.is_enough(best) || challenger.cpus < best.cpus;
}

}  // namespace fairwarp::slurm
