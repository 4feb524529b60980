#include "scheduler/slurm/selection/eligibility.hpp"

#include <algorithm>

namespace fairwarp::slurm {

Interval occurrence(const Reservation& reservation, Instant time) {
  const auto [begin, end] = reservation.during;
  if (reservation.period == Duration::zero() || end > time) return reservation.during;
  const Duration shift = reservation.period * ((time - end) / reservation.period + 1);
  return {begin + shift, end + shift};
}

bool Outlook::meets(const Reservation& reservation) const {
  const Interval held = occurrence(reservation, seen_at);
  return held.begin < run.end && held.end > run.begin;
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

template <class Visit>
void Eligibility::for_each_in_the_way(const Needs& needs, const Outlook& outlook,
                                      Visit visit) const {
  const auto& reservations = layout_.site().reservations;
  const std::optional<ReservationId> own = needs.request->reservation;
  for (const Reservation& reservation : reservations) {
    if (outlook.meets(reservation) && (!own || reservations[*own].gives_way_to(reservation))) {
      visit(reservation);
    }
  }
}

void Eligibility::confine(const Needs& needs, NodeSet& nodes) const {
  if (const std::optional<ReservationId> id = needs.request->reservation) {
    const Reservation& own = layout_.site().reservations[*id];
    if (own.confines_its_jobs()) nodes &= NodeSet::of(layout_.nodes(), own.nodes);
  }
}

void Eligibility::withhold(const Needs& needs, const Outlook& outlook, NodeSet& nodes) const {
  nodes.erase(needs.request->excluded_nodes);
  confine(needs, nodes);
  for_each_in_the_way(needs, outlook, [&](const Reservation& other) { nodes.erase(other.nodes); });
}

void Eligibility::withhold_reserved(const Needs& needs, const Outlook& outlook,
                                    NodeSet& nodes) const {
  confine(needs, nodes);
  for_each_in_the_way(needs, outlook, [&](const Reservation& other) {
    if (needs.request->reservation || !closes(other, layout_.members(needs.partition)))
      nodes.erase(other.nodes);
  });
}

bool Eligibility::is_overlapped(const Needs& needs, const Outlook& outlook) const {
  bool found = false;
  for_each_in_the_way(needs, outlook, [&](const Reservation& other) {
    NodeSet wanted = layout_.members(needs.partition);
    confine(needs, wanted);
    found |= wanted.count_in(other.nodes) > 0;
  });
  return found;
}

bool Eligibility::is_crowded_out(const Needs& needs, const Outlook& outlook) const {
  if (!needs.request->reservation || !is_overlapped(needs, outlook)) return false;
  NodeSet left = layout_.members(needs.partition);
  withhold_reserved(needs, outlook, left);
  return left.count() == 0;
}

bool Eligibility::is_reserved(const Needs& needs, const Outlook& outlook,
                              std::span<const NodeRun> nodes) const {
  bool found = false;
  for_each_in_the_way(needs, outlook, [&](const Reservation& other) {
    found |= std::ranges::any_of(nodes, [&](NodeRun run) { return overlap(run, other.nodes) > 0; });
  });
  return found;
}

}  // namespace fairwarp::slurm
