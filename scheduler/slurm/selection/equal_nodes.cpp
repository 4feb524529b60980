#include "scheduler/slurm/selection/equal_nodes.hpp"

namespace fairwarp::slurm {

NodeList EqualNodes::choose(const NodeSet& candidates, std::uint32_t count) {
  candidates.list_runs(listed_);
  runs_.size = 0;
  runs_.reserve(listed_.size());
  for (const NodeRun run : listed_) runs_.push_back(run);
  const NodeRun last = take_best_fit(runs_, count, whole_);

  // The runs that were taken whole are vacant now, and the list is in the order of nodes.
  NodeList nodes;
  nodes.reserve(whole_.size + 1);
  for (std::size_t i = 0; nodes.size() <= whole_.size; ++i) {
    if (runs_.counts[i] == 0) nodes.push_back(listed_[i]);
    if (listed_[i].first == last.first) nodes.push_back(last);
  }
  return nodes;
}

}  // namespace fairwarp::slurm
