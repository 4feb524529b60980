#pragma once

// What the choices in trees and in blocks share. Both take all of one leaf or block after another.

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/slurm/selection/choice.hpp"

namespace fairwarp::slurm {

/// Offering nodes in order, with running totals. What a switch or a block has of them thus costs
/// two look-ups for each of its runs, however many nodes those have.
class NodePool {
 public:
  NodePool(const Choice& choice, std::vector<NodeId> nodes);

  std::span<const NodeId> nodes() const { return nodes_; }
  /// Calls visit(nodes) for each stretch of the pool that is in `list`.
  template <class Visit>
  void for_each_part(std::span<const NodeRun> list, Visit visit) const {
    for (const NodeRun run : list) {
      const auto [first, last] = places_of(run);
      visit(nodes().subspan(first, last - first));
    }
  }
  std::vector<NodeId> nodes_in(std::span<const NodeRun> list) const;
  Amount count_in(std::span<const NodeRun> list) const;
  Amount cpus_in(std::span<const NodeRun> list) const;
  /// The pool has some of them.
  std::uint64_t least_weight_in(std::span<const NodeRun> list) const;
  bool has_one_weight() const { return has_one_weight_; }

 private:
  /// Sixty-four nodes of the cluster: which are in the pool, and how many are before them.
  struct Word {
    std::uint64_t members = 0;
    std::size_t before = 0;
  };

  std::size_t count_before(std::uint32_t node) const {
    const Word& word = words_[node / 64];
    return word.before + std::popcount(word.members & ((std::uint64_t{1} << node % 64) - 1));
  }
  std::pair<std::size_t, std::size_t> places_of(NodeRun run) const {
    return {count_before(run.begin_index()), count_before(run.end_index())};
  }

  const Choice* choice_;
  std::vector<NodeId> nodes_;
  std::vector<Word> words_;
  std::vector<Amount> cpus_before_;
  bool has_one_weight_ = true;
};

bool holds_any(std::span<const NodeRun> list, std::span<const NodeId> nodes);
bool holds_all(std::span<const NodeRun> list, std::span<const NodeId> nodes);

/// Takes nodes towards a goal: a job with one number of nodes from its range, or one of its
/// segments. Unlike best fit it passes over no node that is too poor to be the last, and so may
/// fail.
class Gathering {
 public:
  /// For `nodes` in all, of which the job can do without `optional_nodes`.
  Gathering(Choice& choice, Amount nodes, Amount optional_nodes);
  /// For the next of a job's equal segments.
  static Gathering for_segment(Choice& choice, Amount size, Amount segments);

  Amount lacking_nodes() const { return goal_ - std::ssize(choice_.taken()); }
  Amount lacking_cpus() const { return segment_cpus_.value_or(choice_.lacking().cpus); }
  /// Those that it has taken, and the job's required nodes.
  std::span<const NodeId> taken() const { return choice_.taken().subspan(first_); }

  bool are_enough_nodes(Amount count) const { return count >= lacking_nodes() - optional_nodes_; }
  /// Whether it would be acceptable with these too.
  bool is_enough(Supply supply) const {
    return supply.cpus >= segment_cpus_.value_or(0) && choice_.is_enough(supply += later_);
  }
  bool is_acceptable() const { return !has_failed_ && is_enough({}); }
  /// Whether it has all that it wants, or can take no more.
  bool is_over() const {
    return has_failed_ || room() <= 0 || (lacking_nodes() <= 0 && is_enough({}));
  }

  /// Returns whether the node is new to it.
  bool take(NodeId node);
  void take_in_order(std::span<const NodeId> nodes);
  void take_all_in(const NodePool& pool, std::span<const NodeRun> list);

  /// Adds up weight classes of `nodes`, lightest first, until they are enough or, with
  /// `wants_all_nodes`, have all that it wants. It takes all of them but the last, and returns the
  /// nodes of them all. If the job does not fit it returns none.
  std::vector<NodeId> take_lighter_classes(std::vector<NodeId> nodes, bool wants_all_nodes);

 private:
  Amount room() const { return most_ - std::ssize(choice_.taken()); }

  Choice& choice_;
  /// These count the nodes of earlier segments too.
  Amount goal_;
  Amount most_;
  Amount optional_nodes_;
  std::size_t first_ = 0;
  /// What later segments will bring.
  Supply later_;
  /// What a segment lacks of its share of the CPUs. It counts all that its nodes offer.
  std::optional<Amount> segment_cpus_;
  NodeSet has_taken_;
  bool has_failed_ = false;
};

}  // namespace fairwarp::slurm
