#pragma once

#include <span>
#include <vector>

#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"
#include "scheduler/slurm/selection/equal_nodes.hpp"

namespace fairwarp::slurm {

/// Best fit among some of a RunMap's runs. Those are not in the order of nodes, and it joins
/// the ones that touch without sorting them.
class RunChooser {
 public:
  explicit RunChooser(const RunMap& map);

  /// `released` has a mask for each of the first blocks, and enough nodes.
  void choose(std::span<const std::uint64_t> released, const Needs& needs, RunMap::Choice& choice);

 private:
  /// A run's block times 64, plus its place there.
  using Address = std::uint32_t;

  /// The far ends of the runs that meet at the border before a node. Where there is no run, the
  /// value is that node.
  struct Border {
    std::uint32_t begin_of_left;
    std::uint32_t end_of_right;
  };

  std::span<const NodeRun> join(std::span<const std::uint64_t> released);
  Address toggle(NodeRun nodes);
  Address lowest(std::span<const std::uint64_t> released) const;
  NodeRun run_at(Address address) const { return map_.block(address / 64).run(address % 64); }

  const RunMap& map_;
  EqualNodes best_fit_;
  // By node.
  std::vector<Border> borders_;
  std::vector<Address> beginning_at_;

  std::vector<NodeRun> runs_;
  std::vector<std::uint64_t> masks_;
};

}  // namespace fairwarp::slurm
