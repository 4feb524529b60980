#include "scheduler/slurm/simulated/as_captured.hpp"

#include <utility>

#include "scheduler/slurm/config/settings.hpp"

namespace fairwarp::slurm {

Controller controller_as_captured(Site site, std::string_view version) {
  const Execution quiet{.backend = Backend::kCpu, .threads = 1, .notify = [](const auto&) {}};
  const Release release =
      release_of(version_to_follow(site.version.empty() ? version : "", site, quiet.notify));
  Config config = configure(site, release, {}, quiet.notify);
  return {std::move(site), std::move(config), quiet};
}

std::optional<Allocation> place_now(Controller& controller, const Needs& needs,
                                    std::span<const NodeRun> nodes) {
  Dispatch& dispatch = controller.dispatch();
  NodeSet candidates = dispatch.eligibility().suitable(needs);
  candidates &= nodes.empty() ? controller.layout().usable(needs.partition)
                              : NodeSet::of(candidates.cluster_nodes(), nodes);
  if (!dispatch.selector().fits_now(needs, candidates)) return std::nullopt;
  return dispatch.selector().allocation();
}

RunningJob run_on_idle(Controller& controller, RequestId id) {
  const Layout& layout = controller.layout();
  const Request& request = layout.site().requests[id];
  RunningJob job{.partition = request.partitions.front(), .qos = request.qos.front()};
  const Needs& needs = controller.needs(id, job.partition);
  const std::optional<Allocation> allocation = place_now(controller, needs);
  job.tres = allocation ? needs.tres_of(layout, *allocation) : needs.tres;
  job.billing = layout.billing(job.partition, job.tres);
  job.usage_factor = layout.site().qos[job.qos].usage_factor;
  return job;
}

}  // namespace fairwarp::slurm
