#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "scheduler/metrics/figures.hpp"
#include "scheduler/power/model.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp {

/// Follows a machine's power through a simulation, and puts its idle nodes to sleep.
///
/// A policy does not know which nodes sleep. Where it names no nodes, a job gets those that are
/// always awake, and then those that came free last, and an outage takes any that are free.
class PowerMeter {
 public:
  /// The workload outlives it. Every node is awake when that begins.
  PowerMeter(PowerModel model, const Workload& workload, bool policy_names_nodes);

  /// Call it before the ends and the starts of each second.
  void advance(Instant now);
  /// Returns how long the run waits for its nodes to wake.
  Duration begin_run(const Run& run);
  void end_run(const Run& run);

  /// Up to the last end.
  EnergyFigures figures() const;

 private:
  struct NodeUse {
    std::uint32_t runs = 0;
    /// The outages that have it down.
    std::int32_t outages = 0;
    bool is_asleep = false;
    Instant idle_since{};
    Instant awake_at{};

    bool is_off() const { return is_asleep || (outages > 0 && runs == 0); }
  };
  struct Draw {
    double watts;
    /// Empty if the policy named them.
    std::vector<NodeId> nodes;
  };
  struct OutageEdge {
    Instant time;
    const Outage* outage;
    std::int32_t change;
  };
  /// What has been charged at one tariff.
  struct Bill {
    Tariff::Rate rate{0, Instant{}};
    double joules_times_rate = 0;
  };
  struct Totals {
    double joules = 0;
    double peak_watts = 0;
    /// By price, and by carbon.
    std::array<Bill, 2> bills;
  };

  template <class Change>
  void change_node(NodeId node, Change change);
  template <class Visit>
  static void for_each_held(const Run& run, const Draw& draw, Visit visit);
  void integrate(Instant until);
  void cross(const OutageEdge& edge);
  void switch_unnamed_nodes();
  void fall_idle(NodeId node);
  double watts_of(const Run& run, const Draw& draw);

  PowerModel model_;
  const Workload& workload_;
  LocalTime clock_;
  Instant now_;
  double watts_;
  Column<NodeId, NodeUse> nodes_;
  /// When each node is due to sleep, unless it has had a job since. They rise.
  std::deque<std::pair<Instant, NodeId>> bedtimes_;
  /// The next is last.
  std::vector<OutageEdge> edges_;
  /// For a policy that names no nodes: the free ones that never sleep, and the others.
  std::array<std::vector<NodeId>, 2> free_;
  bool policy_names_nodes_;
  /// If it does not: the nodes that outages have taken, and how many they should have.
  std::vector<NodeId> taken_;
  std::int64_t wanted_ = 0;
  absl::flat_hash_map<JobId, Draw> draws_;
  Column<RequestId, double> gpus_;
  Totals totals_;
  Totals at_last_end_;
  std::uint64_t resumes_ = 0;
};

}  // namespace fairwarp
