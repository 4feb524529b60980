#pragma once

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// A run that must keep clear of advance reservations. Of one that recurs, Slurm knows only the
/// occurrence that is next when it looks.
struct Outlook {
  Interval run;
  Instant seen_at = run.begin;

  /// Whether the reservation holds at any time in the run.
  bool meets(const Reservation& reservation) const;
};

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

  /// Takes from `nodes` those that the job excludes or may not use throughout the run.
  void withhold(const Needs& needs, const Outlook& outlook, NodeSet& nodes) const;
  /// The part of that which is due to reservations, but for those that close its partition.
  void withhold_reserved(const Needs& needs, const Outlook& outlook, NodeSet& nodes) const;
  /// Whether another reservation has a node that the job could use if it were not for that.
  bool is_overlapped(const Needs& needs, const Outlook& outlook) const;
  /// Whether the job is in a reservation, and others take all the nodes that this leaves it.
  bool is_crowded_out(const Needs& needs, const Outlook& outlook) const;
  /// Whether withhold() would take any of `nodes`, apart from excluded ones.
  bool is_reserved(const Needs& needs, const Outlook& outlook,
                   std::span<const NodeRun> nodes) const;

 private:
  using KindTest = bool (Needs::*)(const Layout&, KindId) const;
  const NodeSet& members_that(const Needs& needs, KindTest test);
  void confine(const Needs& needs, NodeSet& nodes) const;
  template <class Visit>
  void for_each_in_the_way(const Needs& needs, const Outlook& outlook, Visit visit) const;

  const Layout& layout_;
  std::unordered_map<const Needs*, const NodeSet*> by_needs_;
  std::unordered_map<const Needs*, const NodeSet*> large_by_needs_;
  std::map<std::pair<PartitionId, std::vector<bool>>, NodeSet> by_kinds_;
};

/// Whether jobs outside the reservation must wait for its end to run on a partition's `members`.
inline bool closes(const Reservation& reservation, const NodeSet& members) {
  return reservation.closes_partitions && members.count_in(reservation.nodes) == members.count();
}

/// The first time that a reservation holds and that ends after `time`. If there is none, its last.
Interval occurrence(const Reservation& reservation, Instant time);

}  // namespace fairwarp::slurm
