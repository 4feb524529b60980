#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/settings/setting.hpp"
#include "kernels/core/types.hpp"
#include "scheduler/power/settings.hpp"
#include "scheduler/simulation/order_formula.hpp"

namespace fairwarp {

/// Each node fails at random, and is down for a fixed time.
struct NodeFailures {
  /// The mean time between one node's failures.
  Duration mtbf;
  Duration repair;
};

/// So many more nodes like one that is there.
struct AddedNodes {
  std::string model;
  std::uint32_t count = 0;
};

/// Nodes that are down for a while, as is known from the start.
struct PlannedOutage {
  /// A host list.
  std::string nodes;
  Interval during;
};

/// The question that one simulation asks of a workload.
struct Scenario {
  std::string policy;
  /// The scheduler release to follow. Empty is the site's, or else the newest.
  std::string version;
  std::vector<Setting> settings;
  /// Starts warm at this moment, from what the history recorded up to it. The default is the
  /// beginning of the history's period.
  std::optional<Instant> from;
  /// Leaves out the jobs that are submitted from this moment on.
  std::optional<Instant> until;
  /// A Formula whose highest value heads the queue, or empty.
  std::string order;
  /// If set, it takes the place of a formula, and `order` is only its name.
  OrderFunction order_function;

  /// Rules that change jobs, in the form that rewrite_jobs() takes.
  std::vector<std::string> rewrites;
  /// Whether every time limit is the job's run time.
  bool has_exact_estimates = false;
  /// Jobs arrive so many times as fast.
  double load = 1;
  /// The most by which an arrival moves, either way.
  Duration jitter{0};
  std::optional<NodeFailures> failures;
  /// Seeds the jitter and the failures.
  std::uint32_t seed = 1;

  std::vector<AddedNodes> added_nodes;
  /// Host lists.
  std::vector<std::string> removed_nodes;
  std::vector<PlannedOutage> outages;
  PowerSettings power;

  /// Each is conditions, as a rewrite has them. The jobs that meet them get figures of their own.
  std::vector<std::string> groups;

  /// Whether it asks what would have happened otherwise, apart from its policy.
  bool changes_anything() const {
    return !settings.empty() || !order.empty() || !rewrites.empty() || has_exact_estimates ||
           load != 1 || failures || !added_nodes.empty() || !removed_nodes.empty() ||
           !outages.empty() || power.cap_watts || power.suspend_time;
  }
};

}  // namespace fairwarp
