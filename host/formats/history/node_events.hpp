#pragma once

#include <filesystem>
#include <vector>

#include "host/text/values/local_time.hpp"
#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// The outages in the output of `sacctmgr show event`. Those of nodes that the site lacks are left
/// out, with a notice.
std::vector<Outage> read_node_events(const std::filesystem::path& file, const Nodes& nodes,
                                     const LocalTime& clock, const Notify& notify);

/// Adds the reservations in the output of `sacctmgr show reservation`, for the time before those
/// that the site has. They admit any job that names them, and several may have one name.
void add_past_reservations(const std::filesystem::path& file, Site& site, const LocalTime& clock,
                           const Notify& notify);

}  // namespace fairwarp
