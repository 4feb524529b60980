#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "scheduler/slurm/selection/node_weights.hpp"
#include "scheduler/slurm/selection/offers.hpp"

namespace fairwarp::slurm {

/// A selection under way: the nodes taken so far, and what the job still lacks.
class Choice {
 public:
  Choice(const Layout& layout, const Offers& offers, const NodeWeights& weights)
      : layout_(layout), offers_(offers), weights_(weights) {}

  /// What a job's last node must have, or be passed over.
  enum class Last : std::uint8_t { kAllThatLacks, kItsCpus, kAnything };

  /// Starts with the job's required nodes, which all offer something.
  void reset() {
    taken_.clear();
    grants_.clear();
    tally_ = Tally(offers_.needs());
    for_each_node(offers_.needs().request->required_nodes, [&](NodeId node) { add(node); });
  }

  const Layout& layout() const { return layout_; }
  const Offers& offers() const { return offers_; }
  std::uint64_t weight(NodeId node) const { return weights_.of(node, offers_); }

  bool is_required(NodeId node) const {
    const NodeList& required = offers_.needs().request->required_nodes;
    return !required.empty() && overlap({node, 1}, required) > 0;
  }
  std::span<const NodeId> taken() const { return taken_; }
  /// One for each node taken, unless the job has them to itself.
  std::span<const Grant> grants() const { return grants_; }
  /// The CPUs that the node would be granted if it were taken next.
  Amount cpus_for(NodeId node) const {
    return tally_.cpus_for(layout_.shape(node), offers_.terms(node));
  }

  const Supply& lacking() const { return tally_.lacking(); }

  bool is_enough(const Supply& supply) const { return tally_.is_enough(supply); }
  bool is_acceptable() const { return is_enough({}); }
  /// Whether it has all that it wants, or may take no more nodes.
  bool is_over() const { return room() == 0 || (lacking().nodes <= 0 && is_acceptable()); }

  /// Takes a node, unless it is required, the choice is over, or it is the last and will not do.
  void take(NodeId node, Last last = Last::kAllThatLacks) {
    if (is_over() || is_required(node)) return;
    if (room() > 1 || last == Last::kAnything ||
        (last == Last::kItsCpus ? offers_.cpus(node) >= lacking().cpus
                                : is_enough(offers_.supply(node)))) {
      add(node);
    }
  }
  void take_in_order(std::span<const NodeId> nodes, Last last = Last::kAllThatLacks) {
    for (auto node = nodes.begin(); node != nodes.end() && !is_over(); ++node) take(*node, last);
  }

 private:
  std::size_t room() const { return offers_.needs().max_nodes - taken_.size(); }

  void add(NodeId node) {
    const Grant grant = tally_.add(node, layout_.shape(node), offers_.terms(node));
    taken_.push_back(node);
    if (!offers_.needs().is_whole) grants_.push_back(grant);
  }

  const Layout& layout_;
  const Offers& offers_;
  const NodeWeights& weights_;
  std::vector<NodeId> taken_;
  std::vector<Grant> grants_;
  Tally tally_;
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
