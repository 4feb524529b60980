#pragma once

#include <string_view>

#include <map>
#include <tuple>

#include "host/workload/workload.hpp"
#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// An idle controller under the site's own settings, which gives no notices. `version` is as in a
/// Scenario, and serves only if the site does not name its own.
Controller controller_as_captured(Site site, std::string_view version);

/// Where a job could start at once: among the nodes that it really had, or else anywhere.
std::optional<Allocation> place_as_recorded(Controller& controller, const Needs& needs,
                                            std::span<const NodeRun> nodes);

/// What recorded runs were charged for. That depends on their nodes, such as by the type of GPU.
class RecordedCharges {
 public:
  /// No job runs in the controller.
  RecordedCharges(Controller& controller, const Workload& workload)
      : controller_(controller), node_lists_(workload.node_lists) {}

  /// The runs of one request on as many nodes of each kind share the result.
  RunningJob& of(const JobTable& jobs, JobId row);

 private:
  Controller& controller_;
  const Column<NodeListId, NodeList>& node_lists_;
  std::map<std::tuple<RequestId, std::uint32_t, std::map<KindId, std::uint32_t>>, RunningJob>
      known_;
};

}  // namespace fairwarp::slurm
