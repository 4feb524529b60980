#pragma once

#include <string_view>

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Changes the jobs that match a RewriteRule, and says how many did. The site gains what they then
/// need, with a notice: a QOS, partition or account, an association, and leave to use the QOS. A
/// job whose new limit is below its run time is killed there. Throws InputError if the rule is
/// wrong.
void rewrite_jobs(Workload& workload, std::string_view rule, const Notify& notify);

/// Sets every time limit to the job's run time.
void make_estimates_exact(JobTable& jobs);

}  // namespace fairwarp
