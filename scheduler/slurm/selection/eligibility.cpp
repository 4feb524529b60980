#include "scheduler/slurm/selection/eligibility.hpp"

#include <algorithm>

namespace fairwarp::slurm {

Interval occurrence(const Reservation& reservation, Instant time) {
  const auto [begin, end] = reservation.during;
  if (reservation.period == Duration::zero() || end > time) return reservation.during;
  const Duration shift = reservation.period * ((time - end) / reservation.period + 1);
  return {begin + shift, end + shift};
}

const NodeSet& Eligibility::suitable(const Needs& needs) {
  const NodeSet*& known = by_needs_[&needs];
  if (known == nullptr) known = &members_that(needs, &Needs::suits);
  return *known;
}

const NodeSet& Eligibility::large_enough(const Needs& needs) {
  const NodeSet*& known = large_by_needs_[&needs];
  if (known == nullptr) known = &members_that(needs, &Needs::is_large_enough);
  return *known;
}

const NodeSet& Eligibility::members_that(const Needs& needs, KindTest test) {
  const Nodes& nodes = layout_.site().nodes;
  std::vector<bool> suits(nodes.kinds.size());
  for (const Layout::KindCount each : layout_.kinds(needs.partition)) {
    suits[index(each.kind)] = (needs.*test)(layout_, each.kind);
  }
  const auto [place, is_new] = by_kinds_.try_emplace({needs.partition, suits});
  if (is_new) {
    place->second = NodeSet::none(nodes.size());
    layout_.members(needs.partition).for_each([&](NodeId node) {
      if (suits[index(nodes.kind[node])]) place->second.insert(node);
    });
  }
  return place->second;
}

/// A job's own reservation outranks those that overlap it.
template <class Visit>
void Eligibility::for_each_in_the_way(const Needs& needs, Interval during, Visit visit) const {
  const auto& reservations = layout_.site().reservations;
  const std::optional<ReservationId> own = needs.request->reservation;
  if (own && !reservations[*own].is_flexible && !reservations[*own].takes_any_nodes) return;
  for (const Reservation& reservation : reservations) {
    const Interval held = occurrence(reservation, during.begin);
    if (held.begin < during.end && held.end > during.begin &&
        (!own || &reservation != &reservations[*own])) {
      visit(reservation, held);
    }
  }
}

void Eligibility::withhold(const Needs& needs, Interval during, NodeSet& nodes) const {
  nodes.erase(needs.request->excluded_nodes);
  if (const std::optional<ReservationId> id = needs.request->reservation) {
    const Reservation& own = layout_.site().reservations[*id];
    if (!own.is_flexible && !own.takes_any_nodes) nodes &= NodeSet::of(layout_.nodes(), own.nodes);
  }
  for_each_in_the_way(needs, during,
                      [&](const Reservation& other, Interval) { nodes.erase(other.nodes); });
}

bool Eligibility::is_reserved(const Needs& needs, Interval during,
                              std::span<const NodeRun> nodes) const {
  bool found = false;
  for_each_in_the_way(needs, during, [&](const Reservation& other, Interval) {
    found |= std::ranges::any_of(nodes, [&](NodeRun run) { return overlap(run, other.nodes) > 0; });
  });
  return found;
}

}  // namespace fairwarp::slurm
