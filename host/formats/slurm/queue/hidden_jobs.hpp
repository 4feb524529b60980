#pragma once

#include "host/formats/slurm/queue/job_file.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Whether PrivateData keeps rows of that kind, such as `jobs` or `nodes`, from an ordinary user.
bool is_private(const Site& site, std::string_view rows);

/// Whether PrivateData may have kept other people's `jobs` or `reservations` from whoever captured
/// the site.
bool may_hide(const Site& site, std::string_view rows);

/// Sets Hidden::jobs if PrivateData kept other people's jobs out of Site::jobs. If many jobs are
/// missing for another reason, it gives a notice.
void find_hidden_jobs(JobFileExtent extent, Site& site, const Notify& notify);

}  // namespace fairwarp
