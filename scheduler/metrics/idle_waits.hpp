#pragma once

#include "host/workload/workload.hpp"
#include "scheduler/metrics/figures.hpp"

namespace fairwarp {

/// How much of the recorded waiting went on while as many nodes of the job's partition as it took
/// ran nothing, and were neither out of service nor reserved. Backfill keeps some nodes idle, but a
/// large share points to limits or reservations that the site's files lack.
///
/// If the record does not name the jobs' nodes, the machine's free CPUs stand in, as whole nodes.
IdleWaits measure_idle_waits(const Workload& workload);

}  // namespace fairwarp
