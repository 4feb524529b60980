#pragma once

#include <string_view>

#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// An idle controller under the site's own settings, which gives no notices. `version` is as in a
/// Scenario, and serves only if the site does not name its own.
Controller controller_as_captured(Site site, std::string_view version);

/// Where a request would run at once, on `nodes` if there are any, or nothing if there is no room.
std::optional<Allocation> place_now(Controller& controller, const Needs& needs,
                                    std::span<const NodeRun> nodes = {});

/// A job of that request as an idle controller would run it, with what it is charged for.
RunningJob run_on_idle(Controller& controller, RequestId id);

}  // namespace fairwarp::slurm
