#pragma once

// Where a setting means less in a replay than it says.

#include <span>

#include "host/settings/setting.hpp"
#include "host/workload/workload.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// If the site's controller ran out of bf_max_time, lowers bf_max_job_test to the jobs that it
/// would try in the time that `config` gives it, with a notice.
void keep_to_backfill_pace(const Site& site, Config& config, const Notify& notify);

/// Gives a notice for each of the settings that can change nothing in this workload's schedule.
void note_idle_settings(std::span<const Setting> settings, const Workload& workload,
                        const Config& config, const Notify& notify);

void note_shared_cores(const Site& site, const Config& config, const Notify& notify);

}  // namespace fairwarp::slurm
