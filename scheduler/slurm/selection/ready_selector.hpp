#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "scheduler/slurm/selection/ready_times.hpp"
#include "scheduler/slurm/selection/recent_choices.hpp"
#include "scheduler/slurm/selection/selector.hpp"

namespace fairwarp::slurm {

/// Before every running job.
inline constexpr ReleaseKey kNoRelease{Instant::min(), JobKey{0}};

/// Gives the Selector's answers, but shows it only the nodes that can matter. A node that is not
/// ready for a job offers it nothing, or too little to be chosen.
class ReadySelector {
 public:
  /// What follows from a job's Needs.
  struct Demand {
    /// For a node to offer anything, and to be chosen.
    ReadyTimes::Table* offering;
    ReadyTimes::Table* useful;
    /// No choice has fewer.
    std::uint32_t nodes;
    /// Whether only idle nodes are useful.
    bool needs_idle_nodes;
    /// Whether first_fit() or tightest_run() finds its nodes.
    bool takes_first_fit;
    bool takes_one_run;
    std::uint32_t least_weight;
  };

  ReadySelector(const Layout& layout, const Machine& machine, Selector& selector)
      : layout_(layout), machine_(machine), selector_(selector), times_(layout, machine) {}

  ReadyTimes& times() { return times_; }
  const Demand& demand_of(const Needs& needs) {
    if (&needs != last_needs_) last_demand_ = &find_demand(*(last_needs_ = &needs));
    return *last_demand_;
  }

  /// Keeps those of `nodes` that are useful by `time`, and returns whether they may be enough.
  bool keep_useful(const Needs& needs, ReadyTime time, NodeSet& nodes);
  /// The first time at which that holds.
  ReadyTime first_useful(const Needs& needs, const NodeSet& nodes);

  /// Selector::choose() once the jobs up to `released` have left. See Needs::offer() for `in_full`.
  bool choose(const Needs& needs, const NodeSet& candidates, ReleaseKey released, bool in_full,
              Purpose purpose);

 private:
  const Demand& find_demand(const Needs& needs);
  std::optional<Row> used_after(NodeId node, ReleaseKey released);
  std::optional<NodeId> first_fit(const Needs& needs, ReleaseKey released, bool in_full);
  std::uint32_t offer_after(NodeId node, const Needs& needs, ReleaseKey released, bool in_full);
  void keep_offering(const Needs& needs, ReleaseKey released, bool in_full);
  NodeRun tightest_run(const Needs& needs, ReleaseKey released, bool in_full);
  std::optional<NodeRun> tightest_node(NodeRun run, const Needs& needs, ReleaseKey released,
                                       bool in_full);

  const Layout& layout_;
  const Machine& machine_;
  Selector& selector_;
  ReadyTimes times_;
  absl::node_hash_map<const Needs*, Demand> demands_;
  const Needs* last_needs_ = nullptr;
  const Demand* last_demand_ = nullptr;
  RecentChoices recent_;

  NodeSet ready_;
  NodeSet doubtful_;
  NodeList runs_;
  std::vector<NodeRun> long_runs_;
  std::vector<Amount> used_;
  std::vector<ReadyTime> sorted_;
};

}  // namespace fairwarp::slurm
