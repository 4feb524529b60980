#pragma once

// Best fit among runs of equal nodes. It is vector code on the CPU, whatever the back end.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/node_set.hpp"

namespace fairwarp {

/// Runs of nodes in any order, of which no two touch. A run of no nodes is a vacant place.
struct RunColumns {
  /// Vector code may read and write so many places past the last run.
  static constexpr std::size_t kPadding = 16;

  std::vector<std::uint32_t> firsts;
  std::vector<std::uint32_t> counts;
  std::size_t size = 0;

  NodeRun operator[](std::size_t place) const { return {NodeId{firsts[place]}, counts[place]}; }
  void reserve(std::size_t places) {
    if (places + kPadding <= counts.size()) return;
    firsts.resize(2 * places + kPadding);
    counts.resize(firsts.size());
  }
  /// Its place has been reserved.
  void push_back(NodeRun run) {
    firsts[size] = run.begin_index();
    counts[size++] = run.count;
  }
};

/// Replaces `kept` with the runs that have nodes.
void list_nonempty(RunColumns& runs, RunColumns& kept);

/// Slurm's choice of whole nodes among equal ones: the smallest run that is enough, or else the
/// largest and then the same for the rest. Ties go to the lowest node. `runs` hold enough nodes.
///
/// It vacates the runs that are taken before the last, and replaces `whole` with them. It returns
/// the nodes that are taken from the last, which stays as it is.
///
/// From runs of 2, 4, 1 and 4 nodes, a job of 5 takes the first run of 4 and then the run of 1.
NodeRun take_best_fit(RunColumns& runs, std::uint32_t nodes, RunColumns& whole);

}  // namespace fairwarp
