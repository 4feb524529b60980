#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "kernels/priority_passes.hpp"

namespace fairwarp {

/// How the variable `fairshare` of an order comes about under a policy that only counts nodes.
///
/// Usage starts at 0. At each multiple of `period` it is decayed(), and then gains the node-seconds
/// that jobs have run since the last. Fair Tree ranks the users by that usage.
struct FairshareRules {
  ShareTree tree;
  Duration period{300};
  /// The factor for one period.
  double decay = 1;

  bool operator==(const FairshareRules&) const = default;
};

/// Follows those rules through one simulation, on the priority passes. Times never go back.
class PeriodicFairshare {
 public:
  PeriodicFairshare(FairshareRules rules, std::unique_ptr<PriorityPasses> passes);

  /// Takes the associations of `grown` that are past the end of its own tree.
  void grow(const ShareTree& grown);
  /// From now on the user's jobs hold so many more nodes, or fewer.
  void add_nodes(AssocId user, std::int64_t nodes, Instant now);
  /// By AssocId, and valid until the next call.
  std::span<const double> factors(Instant now);

 private:
  struct Use {
    std::int64_t nodes = 0;
    /// Up to `since`, in the period under way.
    std::int64_t node_seconds = 0;
    Instant since{};

    void count_until(Instant time);
  };

  void close_periods(Instant now);

  FairshareRules rules_;
  std::unique_ptr<PriorityPasses> passes_;
  std::map<AssocId, Use> uses_;
  std::vector<Charge> charges_;
  /// kNever until the first job starts.
  Instant period_end_ = kNever;
  bool is_stale_ = true;
};

}  // namespace fairwarp
