#pragma once

#include "host/text/values/local_time.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// The usage resets around `time`: the last at or before it, and the next. They fall at local
/// midnight, and a week begins on Sunday. Without a period that repeats, it is all of time.
Interval between_resets(ResetPeriod period, const LocalTime& clock, Instant time);

}  // namespace fairwarp::slurm
