#include "scheduler/slurm/backfill/reservation_times.hpp"

#include <algorithm>

#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp::slurm {
namespace {

/// Recurring reservations might otherwise move a trial for ever.
constexpr int kMostMovesOfATrial = 10;

bool is_held_during(const Reservation& reservation, Instant time, Duration duration) {
  const Interval held = occurrence(reservation, time);
  return held.begin < time + duration && held.end > time;
}

bool closes(const Reservation& reservation, const NodeSet& members) {
  return reservation.closes_partitions && members.count_in(reservation.nodes) == members.count();
}

bool shuts_out(const Reservation& reservation, const Needs& needs, const Layout& layout) {
  const auto is_held = [&](NodeRun run) { return overlap(run, reservation.nodes) > 0; };
  return closes(reservation, layout.members(needs.partition)) ||
         (needs.is_whole && std::ranges::any_of(needs.request->required_nodes, is_held));
}

}  // namespace

bool meets_maintenance(const Layout& layout, const Entry& job, Instant time) {
  return !job.needs->request->reservation &&
         std::ranges::any_of(layout.site().reservations, [&](const Reservation& reservation) {
           return is_held_during(reservation, time, job.time_limit) &&
                  closes(reservation, layout.members(job.partition()));
         });
}

Instant first_open_time(const Layout& layout, const Entry& job, Instant now, Instant time) {
  const auto& reservations = layout.site().reservations;
  if (const std::optional<ReservationId> id = job.needs->request->reservation) {
    const Reservation& own = reservations[*id];
    return own.is_flexible || time <= occurrence(own, now).end ? time : kNever;
  }
  for (int moves = 0; moves <= kMostMovesOfATrial && time != kNever; ++moves) {
    const auto found = std::ranges::find_if(reservations, [&](const Reservation& reservation) {
      return is_held_during(reservation, time, job.duration()) &&
             shuts_out(reservation, *job.needs, layout);
    });
    if (found == reservations.end()) return time;
    time = occurrence(*found, time).end;
  }
  return kNever;
}

Instant time_after_reservation(const Layout& layout, const Entry& job, Instant time) {
  const auto& reservations = layout.site().reservations;
  const std::optional<ReservationId> id = job.needs->request->reservation;
  const Reservation* const own = id ? &reservations[*id] : nullptr;
  if (own != nullptr && !own->is_flexible && !own->takes_any_nodes) return kNever;
  bool is_in_the_way = false;
  Instant first_end = kNever;
  for (const Reservation& reservation : reservations) {
    is_in_the_way = is_in_the_way ||
                    (&reservation != own && is_held_during(reservation, time, job.duration()) &&
                     layout.members(job.partition()).count_in(reservation.nodes) > 0);
    const Instant end = occurrence(reservation, time).end;
    if (end >= time) first_end = std::min(first_end, end);
  }
  if (!is_in_the_way || first_end == kNever) return kNever;
  return round_up(first_end, layout.config().bf_resolution) + Duration{1};
}

}  // namespace fairwarp::slurm
