#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/known_offers.hpp"
#include "scheduler/slurm/selection/machine.hpp"
#include "scheduler/slurm/selection/tally.hpp"

namespace fairwarp::slurm {

/// What each candidate offers one job, as things stand or with some running jobs imagined ended.
class Offers {
 public:
  Offers(const Layout& layout, const Machine& machine) : layout_(layout), machine_(machine) {}

  /// Starts afresh. Every candidate suits the job. See Needs::offer() for `in_full`.
  void begin(const Needs& needs, const NodeSet& candidates, bool in_full = false);
  /// Likewise, as if no job ran.
  void begin_on_idle(const Needs& needs, const NodeSet& candidates);
  /// Likewise, with no candidate until add() gives one and what is imagined in use there.
  /// These needs outlive the Offers, which remember what nodes have offered to them.
  void begin_empty(const Needs& needs, bool in_full) {
    clear(needs, in_full, false);
    lasting_needs_ = &needs;
  }
  void add(NodeId node, Row used);
  /// Imagines that a job has left those of these nodes that are in `candidates`.
  void release(const Machine::Held& held, const NodeSet& candidates);

  const Needs& needs() const { return *needs_; }
  bool is_on_idle() const { return on_idle_; }
  /// The candidates that offer anything.
  const NodeSet& nodes() const { return offering_; }
  /// Works out the offers within Reach::kNear, and goes by them until widen() is called.
  void narrow();
  void widen() { reach_ = Reach::kAny; }
  /// For a job that Needs::meets_sharing, works out the offers in another stage. At first they are
  /// those of the last in a plan, which allows the most.
  void go_to(const Sharing::Stage& stage);
  const Sharing::Stage& stage() const { return stage_; }
  /// Until take_back_cuts(), the node offers only so many CPUs, and the devices that go with them.
  void cut(NodeId node, Amount cpus);
  void take_back_cuts();
  Reach reach() const { return reach_; }
  bool is_in_full() const { return in_full_; }
  /// Goes over to needs that differ only in their number of nodes.
  void resize_job(const Needs& needs) { needs_ = &needs; }

  const Terms& terms(NodeId node) const { return (reach_ == Reach::kAny ? terms_ : near_)[node]; }
  std::uint32_t cpus(NodeId node) const { return terms(node).cpus; }
  Supply supply(NodeId node) const { return {1, cpus(node), terms(node).gres}; }
  /// NodeOffer::wealth.
  Amount wealth(NodeId node) const;
  Row used(NodeId node) const;
  /// After begin(), whether a job has a candidate to itself, and so shows in no row.
  bool is_held_whole(NodeId node) const {
    return !on_idle_ && !open_.contains(node) && used(node)[kCpuSlot] == 0;
  }
  /// The same, as the job sees it in a stage. Valid until the next call for that node.
  Row in_the_way(NodeId node, const Sharing::Stage& stage) const;
  /// A quick test of the totals. If it fails, no selection can succeed.
  bool may_suffice() const {
    return total_.nodes >= needs_->min_nodes &&
           (needs_->tries_near_first || (total_.cpus >= needs_->cpus && has_large_offer_));
  }

 private:
  void clear(const Needs& needs, bool in_full, bool on_idle);
  void update_offer(NodeId node);
  KnownOffers::Offer offer_within(Reach reach, NodeId node) const;

  const Layout& layout_;
  const Machine& machine_;
  const Needs* needs_ = nullptr;
  const Needs* lasting_needs_ = nullptr;
  mutable KnownOffers known_;
  bool in_full_ = false;
  bool on_idle_ = false;
  Sharing::Stage stage_;

  NodeSet offering_;
  /// What each node of `offering_` offers. The other entries are stale.
  Column<NodeId, Terms> terms_;
  Column<NodeId, Terms> near_;
  std::vector<std::pair<NodeId, Terms>> uncut_;
  Reach reach_ = Reach::kAny;
  Supply total_;
  /// Whether the most nodes that the job may have would do, if all offered as much as one does.
  bool has_large_offer_ = false;

  /// The shared nodes that a job is imagined to have left, and a row of use for every node.
  NodeSet changed_;
  std::vector<Amount> imagined_;
  mutable std::vector<Amount> in_the_way_;
  /// The candidates that may have room. After begin_empty() it is kept only for a job that
  /// Needs::meets_sharing.
  NodeSet open_;
};

}  // namespace fairwarp::slurm
