#pragma once

#include <optional>
#include <vector>

#include "host/formats/slurm/queue/job_fields.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// What a job asks for. It depends only on JobFields::request() and `has_started`. QOS and TRES
/// that the site lacks are added to it, and a reservation that it lacks is left out. Throws
/// InputError for an unknown partition or node.
Request read_job_request(const JobFields& fields, bool has_started, Site& site);

/// The value of a flag such as SpreadJob, if the job has it.
std::optional<bool> job_flag(const JobFields& fields, JobKey flag);

}  // namespace fairwarp
