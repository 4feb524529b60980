#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// cons_tres's choice in a tree, for a job that any so many offering nodes will do for. It then
/// goes only by how many each leaf has, so no node's offer need be worked out.
///
/// The job gets the first leaf with the fewest nodes that are enough. If there is none, and all
/// leaves hang on the top switch, it takes all of the first with the most, and so on for the rest.
class LeafCounts {
 public:
  /// Both outlive it.
  LeafCounts(const Layout& layout, const Topology& topology);

  /// Whether the tree is one in which that holds for the nodes of the job's partition.
  bool decide_for(const Needs& needs) const;
  /// `offering` are the lightest of the nodes that offer anything. Replaces `chosen` with runs in
  /// the order in which they are taken. Returns false if the counts do not decide the choice.
  bool choose(const NodeSet& offering, std::uint32_t nodes, std::vector<NodeRun>& chosen);

 private:
  struct Leaf {
    const NodeList* nodes;
    std::uint32_t offering = 0;
  };

  const Layout& layout_;
  /// The nodes below the one highest switch, or none if the tree has several or leaves overlap.
  NodeSet below_top_;
  bool has_two_levels_ = false;
  std::vector<const NodeList*> leaves_;
  std::vector<Leaf> counted_;
};

}  // namespace fairwarp::slurm
