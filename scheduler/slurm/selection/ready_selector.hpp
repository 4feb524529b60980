#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "scheduler/slurm/selection/leaf_counts.hpp"
#include "scheduler/slurm/selection/ready_times.hpp"
#include "scheduler/slurm/selection/recent_choices.hpp"
#include "scheduler/slurm/selection/selector.hpp"

namespace fairwarp::slurm {

/// Gives the Selector's answers, but shows it only the nodes that can matter. A node that is not
/// ready for a job offers it nothing, or too little to be chosen.
class ReadySelector {
 public:
  /// What follows from a job's Needs, and from the groups that it may preempt.
  struct Demand {
    /// When each node offers the job anything.
    ReadyTimes::Table* offering;
    /// When each node offers enough to be chosen.
    ReadyTimes::Table* useful;
    /// No choice has fewer nodes than this.
    std::uint32_t nodes;
    /// Whether first_fit() or tightest_run() finds its nodes.
    bool takes_first_fit;
    bool takes_one_run;
    /// Null unless the counts of offering nodes on the leaves of a tree decide its choice.
    LeafCounts* leaves;
    /// Whether `offering` leaves out every node that offers nothing.
    bool is_room_exact;
    std::uint32_t least_weight;
  };

  /// Takes in the jobs that the machine already runs.
  ReadySelector(const Layout& layout, const Machine& machine, Selector& selector,
                ReadyTimes::ExposureOf exposure_of)
      : layout_(layout),
        machine_(machine),
        selector_(selector),
        times_(layout, machine, std::move(exposure_of)) {}

  ReadyTimes& times() { return times_; }
  const Demand& demand_of(const Needs& needs, const Preemptor& preemptor) {
    const DemandKey key{&needs, preemptor.groups};
    auto& [last_key, demand] = last_demands_[preemptor.may_preempt_any() ? 1 : 0];
    if (key != last_key) demand = &find_demand(last_key = key);
    return *demand;
  }

  /// Only so many nodes can take a job before another ends, whatever it may preempt.
  std::uint64_t most_nodes_with_room() const {
    return machine_.idle_count() + machine_.partly_free().count() + times_.preemptable_nodes();
  }
  /// The job cannot fit on the candidates before this, whatever it preempts. It is kNeverReady if
  /// too few are useful by `latest`.
  ReadyTime soonest_useful(const Needs& needs, const Preemptor& preemptor,
                           const NodeSet& candidates, ReadyTime latest);
  /// Keeps those of `nodes` that are useful by `time`, and returns whether they may be enough.
  bool keep_useful(const Needs& needs, const Preemptor& preemptor, ReadyTime time, NodeSet& nodes);
  /// The first time at which that holds.
  ReadyTime first_useful(const Needs& needs, const Preemptor& preemptor, const NodeSet& nodes);

  /// Selector::choose() once the `released` jobs have left. See Needs::offer() for `in_full`.
  /// A plan may be left as Selector::plan_on() leaves it.
  bool choose(const Needs& needs, const NodeSet& candidates, const Released& released, bool in_full,
              Purpose purpose);

 private:
  using DemandKey = std::pair<const Needs*, const PreemptableGroups*>;

  const Demand& find_demand(DemandKey key);
  LeafCounts* leaf_counts_for(const Needs& needs);
  const Demand& demand() { return demand_of(*question_.needs, question_.released.preemptor); }
  void keep_ready_to_offer(ReadyTime time);
  std::optional<Row> used_after_release(NodeId node);
  std::uint32_t offer_after_release(NodeId node);
  std::optional<NodeId> first_fit();
  void keep_offering();
  void part_lightest(NodeSet& nodes);
  bool choose_by_leaves();
  NodeRun tightest_run();
  std::optional<NodeRun> tightest_node(NodeRun run);

  const Layout& layout_;
  const Machine& machine_;
  Selector& selector_;
  ReadyTimes times_;
  absl::node_hash_map<DemandKey, Demand> demands_;
  /// A trial asks in turn without and with preemption.
  std::array<std::pair<DemandKey, const Demand*>, 2> last_demands_{};
  RecentChoices recent_;
  std::map<const Topology*, LeafCounts> leaf_counts_;
  std::map<std::uint32_t, NodeSet> by_weight_;

  // The choice under way.
  RecentChoices::Question question_;
  NodeSet ready_;
  NodeSet doubtful_;
  NodeSet lightest_;
  NodeSet heavier_;
  NodeList runs_;
  std::vector<NodeRun> long_runs_;
  std::vector<Amount> used_;
  std::vector<ReadyTime> sorted_;
};

}  // namespace fairwarp::slurm
