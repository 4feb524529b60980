#pragma once

#include <string>

#include "apps/cli/capture/capture.hpp"
#include "apps/cli/capture/slurm_client.hpp"

namespace fairwarp {

/// sacct.psv: each run of each job, once, without its steps. It is fetched a day at a time, which
/// spares the database. A `|` in a job's own text becomes a space, except in the last column,
/// Constraints, where it means "or". Throws SlurmCommandFailed if any day fails.
CapturedFile fetch_job_history(const SlurmClient& client, Interval period, const Notify& notify);

/// sacctmgr-event.psv: when nodes were down or drained. Throws SlurmCommandFailed.
CapturedFile fetch_node_events(const SlurmClient& client, const std::string& cluster,
                               Interval period);

/// sacctmgr-reservation.psv: the reservations of the period. Throws SlurmCommandFailed.
CapturedFile fetch_past_reservations(const SlurmClient& client, const std::string& cluster,
                                     Interval period);

/// sdiag.txt, without its counts of remote calls, which name users. Throws SlurmCommandFailed.
CapturedFile fetch_scheduler_figures(const SlurmClient& client);

}  // namespace fairwarp
