#pragma once

#include "host/workload/history/history.hpp"

namespace fairwarp {

/// Finds the throttles and dependencies that kept jobs from being eligible, so that a replay can
/// release those jobs by its own schedule. They get JobDetails::begin_delay. The jobs are merged,
/// and none is skipped afterwards.
///
/// - An array's throttle is the one that its id or command line shows. Otherwise, if a Reason names
///   one or its late tasks became eligible as others ended, it is the most tasks that ran at once.
/// - A job's dependencies are those of its command line that the record bears out. Otherwise, if it
///   became eligible as an earlier job of its owner ended, it depends on that.
void find_releases(History& history, const Notify& notify);

}  // namespace fairwarp
