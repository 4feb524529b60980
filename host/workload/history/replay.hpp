#pragma once

#include "host/workload/history/history.hpp"
#include "host/workload/trace_machine.hpp"
#include "host/workload/workload.hpp"

namespace fairwarp {

/// Gives the workload the history's jobs and counts, on its site, which has been the history's
/// catalog. A site that has no nodes gets a FlatMachine. There may be no job left.
///
/// - A job that ran does so for its elapsed time, from 1 s to its limit, and ends as it did.
///   So does one that was still running.
/// - One that was cancelled while it waited leaves the queue then. If it starts before, it runs as
///   long as like jobs did, and so does one that still waited.
/// - The rest are skipped as `pending`, `never_eligible` or `never_started`.
///
/// If any job really ran, the workload gets a Record, without usage. For `tells_of_open_jobs`, see
/// HistoryOptions.
void replay_history(History& history, const MachineRequest& machine, Workload& workload,
                    const Notify& notify, bool tells_of_open_jobs = true);

}  // namespace fairwarp
