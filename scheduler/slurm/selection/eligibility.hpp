#pragma once

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// Which nodes a job may use: those that suit it, less those it excludes and those that advance
/// reservations keep from it.
class Eligibility {
 public:
  explicit Eligibility(const Layout& layout) : layout_(layout) {}

  /// The partition's nodes that have the size and the features, up or not. Jobs that the same kinds
  /// of node suit share one set, which lasts.
  const NodeSet& suitable(const Needs& needs);

  /// The same, but GRES do not count. Slurm's backfill takes all of these for candidates.
  const NodeSet& large_enough(const Needs& needs);

  /// Takes from `nodes` those that the job excludes or may not use throughout `during`.
  void withhold(const Needs& needs, Interval during, NodeSet& nodes) const;
  /// Whether that would take any of `nodes`, apart from excluded ones.
  bool is_reserved(const Needs& needs, Interval during, std::span<const NodeRun> nodes) const;

 private:
  using KindTest = bool (Needs::*)(const Layout&, KindId) const;
  const NodeSet& members_that(const Needs& needs, KindTest test);
  template <class Visit>
  void for_each_in_the_way(const Needs& needs, Interval during, Visit visit) const;

  const Layout& layout_;
  std::unordered_map<const Needs*, const NodeSet*> by_needs_;
  std::unordered_map<const Needs*, const NodeSet*> large_by_needs_;
  std::map<std::pair<PartitionId, std::vector<bool>>, NodeSet> by_kinds_;
};

/// The first time that a reservation holds and that ends after `time`. If there is none, its last.
Interval occurrence(const Reservation& reservation, Instant time);

}  // namespace fairwarp::slurm
