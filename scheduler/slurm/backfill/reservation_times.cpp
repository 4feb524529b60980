#include "scheduler/slurm/backfill/reservation_times.hpp"

#include <algorithm>

namespace fairwarp::slurm {
namespace {

/// Recurring reservations might otherwise move a trial for ever.
constexpr int kMostMovesOfATrial = 10;

bool shuts_out(const Reservation& reservation, const Needs& needs, const Layout& layout) {
  const auto is_held = [&](NodeRun run) { return overlap(run, reservation.nodes) > 0; };
  return closes(reservation, layout.members(needs.partition)) ||
         (needs.is_whole && std::ranges::any_of(needs.request->required_nodes, is_held));
}

}  // namespace

bool meets_maintenance(const Layout& layout, const Entry& job, Instant time) {
  return !job.needs->request->reservation &&
         std::ranges::any_of(layout.site().reservations, [&](const Reservation& reservation) {
           return Outlook{{time, time + job.time_limit}}.meets(reservation) &&
                  closes(reservation, layout.members(job.partition()));
         });
}

Instant first_open_time(const Layout& layout, const Entry& job, Instant now, Instant time,
                        Duration clearance) {
  const auto& reservations = layout.site().reservations;
  if (const std::optional<ReservationId> id = job.needs->request->reservation) {
    const Reservation& own = reservations[*id];
    return own.is_flexible || time <= occurrence(own, now).end ? time : kNever;
  }
  for (int moves = 0; moves <= kMostMovesOfATrial && time != kNever; ++moves) {
    const Outlook outlook = outlook_of(layout.config(), now, {time, time + clearance});
    const auto found = std::ranges::find_if(reservations, [&](const Reservation& reservation) {
      return outlook.meets(reservation) && shuts_out(reservation, *job.needs, layout);
    });
    if (found == reservations.end()) return time;
    time = occurrence(*found, outlook.seen_at).end;
  }
  return kNever;
}

Instant time_after_reservation(const Layout& layout, const Outlook& outlook) {
  Instant first_end = kNever;
  for (const Reservation& reservation : layout.site().reservations) {
    const Instant end = occurrence(reservation, outlook.seen_at).end;
    if (end >= outlook.run.begin) first_end = std::min(first_end, end);
  }
  if (first_end == kNever) return kNever;
  return round_up(first_end, layout.config().bf_resolution) + Duration{1};
}

}  // namespace fairwarp::slurm
