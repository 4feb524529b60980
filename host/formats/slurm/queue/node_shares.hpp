#pragma once

#include <vector>

#include "host/formats/slurm/queue/job_fields.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// What `scontrol -d` shows of a started job on each of its nodes, or nothing without `-d`. Throws
/// InputError.
std::vector<NodeShare> read_node_shares(const JobFields& fields, const NodeList& nodes, Site& site);

}  // namespace fairwarp
