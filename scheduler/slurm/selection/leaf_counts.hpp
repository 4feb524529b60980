#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

/// cons_tres's choice in a tree, for a job that any so many offering nodes will do for. It then
/// goes only by how many each leaf has, so no node's offer need be worked out.
///
/// The job gets the first leaf with the fewest nodes that are enough. If all leaves hang on the top
/// switch the rest follows as simply. While no leaf is enough, it takes all of the first with the
/// most. If it has lighter nodes already, it first fills the leaves of those.
class LeafCounts {
 public:
  /// Both outlive it.
  LeafCounts(const Layout& layout, const Topology& topology);

  /// Whether the tree is one in which that holds for the nodes of the job's partition.
  bool decide_for(const Needs& needs) const;
  /// `chosen` has the nodes of the lighter weights, and gets so many more out of `offering`, which
  /// are enough and of one weight. Returns false if the counts do not decide the choice.
  bool choose(const NodeSet& offering, std::uint32_t nodes, NodeList& chosen);

 private:
  /// The nodes of one leaf in one word of a NodeSet.
  struct Part {
    std::uint64_t nodes;
    std::uint32_t leaf;
  };

  template <class Visit>
  void for_each_part(const NodeSet& nodes, Visit visit) const;
  void count(const NodeSet& offering);

  const Layout& layout_;
  /// The nodes below the one highest switch, or none if the tree has several or leaves overlap.
  NodeSet below_top_;
  bool has_two_levels_ = false;
  std::vector<const NodeList*> leaves_;
  /// By word.
  std::vector<std::vector<Part>> parts_;
  /// By leaf. All are 0 between calls.
  std::vector<std::uint32_t> counts_;
  /// Of the leaves that have nodes on offer, in no order: a count, and then the leaf.
  std::vector<std::uint64_t> keys_;
};

}  // namespace fairwarp::slurm
