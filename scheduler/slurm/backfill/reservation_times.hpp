#pragma once

// The trial times that advance reservations give to backfill.

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// Whether a reservation closes the job's partition at any time in a run from `time`.
bool meets_maintenance(const Layout& layout, const Entry& job, Instant time);

/// The first time from `time` on at which no reservation shuts the job out altogether, by closing
/// its partition or by holding nodes that it requires whole. kNever once its own is over.
Instant first_open_time(const Layout& layout, const Entry& job, Instant now, Instant time);

/// If a reservation keeps nodes of its partition from a trial at `time`: the second after the grid
/// step in which the next reservation ends, whichever that is. Otherwise kNever.
Instant time_after_reservation(const Layout& layout, const Entry& job, Instant time);

}  // namespace fairwarp::slurm
