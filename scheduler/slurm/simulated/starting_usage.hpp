#pragma once

#include <string_view>

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::slurm {

/// Gives the workload's site, or a copy of it, the usage that it had at `from`. That is the
/// captured usage, less what the recorded jobs have added since, and before the decay since. Call
/// it before a scenario changes anything. It does nothing if no usage was captured.
///
/// After four half-lives or a reset, the captured usage says too little of that moment. The time
/// before the history is then taken to have been like the history, backwards, with a notice.
void take_usage_back(Site& site, const Workload& workload, const Record& record, Instant from,
                     std::string_view version, const Notify& notify);

/// Likewise, but by the history alone if no usage was captured, and without a notice.
void estimate_usage(Site& site, const Workload& workload, const Record& record, Instant from,
                    std::string_view version);

}  // namespace fairwarp::slurm
