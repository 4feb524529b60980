#pragma once

// The trial times that advance reservations give to backfill.

#include "scheduler/slurm/jobs/entry.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp::slurm {

/// That of a trial in a cycle at `now`. Where every job is planned, it sees every occurrence.
inline Outlook outlook_of(const Config& config, Instant now, Interval run) {
  return {run, config.never_gives_up ? run.begin : now};
}

/// Whether a reservation closes the job's partition at any time in a run from `time`.
bool meets_maintenance(const Layout& layout, const Entry& job, Instant time);

/// The first time from `time` on at which no reservation shuts the job out altogether, by closing
/// its partition or by holding nodes that it requires whole, within `clearance`. kNever once its
/// own is over.
Instant first_open_time(const Layout& layout, const Entry& job, Instant now, Instant time,
                        Duration clearance);

/// The second after the grid step in which the next reservation ends, whichever that is, or kNever.
Instant time_after_reservation(const Layout& layout, const Outlook& outlook);

}  // namespace fairwarp::slurm
