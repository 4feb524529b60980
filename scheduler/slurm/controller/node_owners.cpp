#include "scheduler/slurm/controller/node_owners.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace fairwarp::slurm {

void NodeOwners::follow_machine() {
  if (std::exchange(changes_, machine_.changes()) == machine_.changes()) return;
  std::map<NodeId, Use> by_node;
  for (const auto& running : running_) {
    const RunningJob& job = running.second;
    const std::string_view user =
        job.is_anonymous ? std::string_view() : site_.associations.name(job.submission.assoc);
    for_each_node(job.allocation.nodes, [&](NodeId node) {
      Use& use = by_node.try_emplace(node, Use{node, std::string(user)}).first->second;
      use.has_several_users |= use.user != user;
      if (job.owns_nodes) use.user = user;
      use.is_owned |= job.owns_nodes;
      use.last_end = std::max(use.last_end, job.expected_end);
    });
  }
  uses_.clear();
  for (const auto& [node, use] : by_node) uses_.push_back(use);
  std::ranges::stable_sort(uses_, std::greater{}, &Use::last_end);
}

}  // namespace fairwarp::slurm
