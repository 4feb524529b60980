#pragma once

#include <future>

#include "host/workload/workload.hpp"
#include "scheduler/metrics/figures.hpp"

namespace fairwarp {

/// How much of the recorded waiting went on while enough nodes that suit the job ran nothing, and
/// were neither out of service nor reserved. Backfill keeps some nodes idle, but a large share
/// points to limits or reservations that the site's files lack.
///
/// If the record does not name the jobs' nodes, the machine's free CPUs stand in, as whole nodes,
/// for the jobs that any node suits. The workload may change once this has returned.
std::future<IdleWaits> measure_idle_waits(const Workload& workload);

}  // namespace fairwarp
