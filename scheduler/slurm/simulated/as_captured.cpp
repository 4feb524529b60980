#include "scheduler/slurm/simulated/as_captured.hpp"

#include <utility>

#include "scheduler/slurm/config/settings.hpp"

namespace fairwarp::slurm {

Controller controller_as_captured(Site site, std::string_view version) {
  const Execution quiet{.backend = Backend::kCpu, .threads = 1, .notify = say_nothing};
  const Release release =
      release_of(version_to_follow(site.version.empty() ? version : "", site, quiet.notify));
  Config config = configure(site, release, {}, quiet.notify);
  return {std::move(site), std::move(config), quiet};
}

std::optional<Allocation> place_as_recorded(Controller& controller, const Needs& needs,
                                            std::span<const NodeRun> nodes) {
  Dispatch& dispatch = controller.dispatch();
  const auto fits_on = [&](NodeSet candidates) {
    candidates &= dispatch.eligibility().suitable(needs);
    return dispatch.selector().fits_now(needs, candidates);
  };
  const Layout& layout = controller.layout();
  if ((nodes.empty() || !fits_on(NodeSet::of(layout.nodes(), nodes))) &&
      !fits_on(layout.usable(needs.partition))) {
    return std::nullopt;
  }
  return dispatch.selector().allocation();
}

RunningJob& RecordedCharges::of(const JobTable& jobs, JobId row) {
  const Layout& layout = controller_.layout();
  const NodeList& nodes = node_lists_[jobs.recorded_nodes[row]];
  std::map<KindId, std::uint32_t> kinds;
  if (layout.site().nodes.kinds.size() > 1) {
    for_each_node(nodes, [&](NodeId node) { ++kinds[layout.site().nodes.kind[node]]; });
  }
  const RequestId id = jobs.request[row];
  const auto [known, is_new] = known_.try_emplace({id, node_count(nodes), std::move(kinds)});
  RunningJob& job = known->second;
  if (!is_new) return job;

  const Request& request = layout.site().requests[id];
  job.partition = request.partitions.front();
  job.qos = request.qos.front();
  const Needs& needs = controller_.needs(id, job.partition);
  const std::optional<Allocation> allocation = place_as_recorded(controller_, needs, nodes);
  job.tres = allocation ? needs.tres_of(layout, *allocation) : needs.tres;
  job.billing = layout.billing(job.partition, job.tres);
  job.usage_factor = layout.site().qos[job.qos].usage_factor;
  return job;
}

}  // namespace fairwarp::slurm
