#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/settings/setting.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

/// Each node fails at random, and is down for a fixed time.
struct NodeFailures {
  /// The mean time between one node's failures.
  Duration mtbf;
  Duration repair;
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
  /// A Formula whose highest value heads the queue, or empty.
  std::string order;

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

  /// Whether it asks what would have happened otherwise, apart from its policy.
  bool changes_anything() const {
    return !settings.empty() || !order.empty() || !rewrites.empty() || has_exact_estimates ||
           load != 1 || failures;
  }
};

}  // namespace fairwarp
