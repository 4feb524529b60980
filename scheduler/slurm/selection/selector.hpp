#pragma once

#include <vector>

#include "scheduler/slurm/selection/choice.hpp"

namespace fairwarp::slurm {

struct Selection {
  NodeList nodes;
  /// In the order of the nodes. Empty if the job has them to itself.
  std::vector<Grant> grants;
  Reach reach = Reach::kAny;
  Sharing::Stage stage;
};

/// Slurm's select plugins: which of the offering nodes a job gets, and what on each.
class Selector {
 public:
  Selector(const Layout& layout, const Machine& machine)
      : layout_(layout),
        machine_(machine),
        offers_(layout, machine),
        weights_(layout),
        choice_(layout, offers_, weights_) {}

  enum class Method { kBlocks, kFirstFit, kLastFit, kLeastLoaded, kTree, kBestFit };
  Method method_for(const Needs& needs) const;

  Offers& offers() { return offers_; }
  NodeWeights& weights() { return weights_; }

  /// Chooses among the offers as they are now. Returns whether the job fits.
  bool choose(Purpose purpose = Purpose::kStart);
  /// Likewise, but it gives up where Slurm would try again with fewer nodes to choose from.
  bool choose_at_once();
  /// Takes just these nodes, which all offer something, in their order. Returns whether they are
  /// enough.
  bool take_all(std::span<const NodeRun> nodes);
  /// Likewise for a plan, without a look at the offers. The job Needs::has_one_size, and there is
  /// then no allocation().
  void plan_on(const NodeList& nodes) { selection_.nodes = nodes; }
  /// Takes the nodes that an earlier choose() gave. The offers hold at least those.
  void choose_again(const Selection& earlier) { selection_ = earlier; }
  /// What the last choose() that succeeded gave.
  const Selection& selection() const { return selection_; }
  const NodeList& chosen() const { return selection_.nodes; }
  Allocation allocation() const;
  Amount charged_cpus() const;

  /// Chooses among these nodes as they are. Every candidate suits the job.
  bool fits_now(const Needs& needs, const NodeSet& candidates);
  /// Whether it would fit if no job ran.
  bool fits_when_idle(const Needs& needs, const NodeSet& candidates);

 private:
  Method method_outside_blocks(const Needs& needs) const;
  bool fill_pool();
  bool accept_choice();
  bool choose_one_size(Purpose purpose);
  bool choose_in_stage(Purpose purpose);
  bool choose_near_or_far();
  bool keep_offering(std::vector<NodeId>& pool) const;
  bool choose_by_node_sets();
  bool take_nodes_of_a_job(std::span<const NodeId> pool);
  bool choose_without_the_poorest();
  bool largest_offers_suffice() const;
  bool choose_from(std::vector<NodeId>& pool);
  double free_part(NodeId node) const;
  bool wants_largest_nodes(std::span<const NodeId> pool) const;
  template <class KeyOf>
  void take_by_weight_then(std::vector<NodeId> pool, KeyOf key_of, Choice::Last last,
                           bool cuts_offers = false);

  const Layout& layout_;
  const Machine& machine_;
  Offers offers_;
  NodeWeights weights_;
  Choice choice_;
  std::vector<NodeId> pool_;
  Selection selection_;
};

}  // namespace fairwarp::slurm
