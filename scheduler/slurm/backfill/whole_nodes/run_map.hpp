#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "kernels/run_block.hpp"
#include "scheduler/slurm/backfill/releases.hpp"

namespace fairwarp::slurm {

/// Seconds from the beginning of a backfill cycle's window.
using Offset = std::uint32_t;

/// A backfill cycle's promises on equal nodes.
///
/// Nodes are kept as runs that have one running job, or none, and the same promises. The runs stand
/// in the order in which Slurm releases them, 64 to a block, and a block lists its promises as an
/// interval and a mask. So a few vector operations give a block's candidates, and a promise costs a
/// step for each block that it touches and splits at most one run.
class RunMap {
 public:
  struct Block : RunBlock {
    std::array<NodeId, kRuns> firsts{};

    NodeRun run(std::size_t i) const { return {firsts[i], counts[i]}; }
    ReleaseRank last_rank() const { return ranks[size - 1]; }
    void put(std::size_t i, NodeRun run, ReleaseRank rank, Instant release) {
      firsts[i] = run.first;
      counts[i] = run.count;
      ranks[i] = rank;
      releases[i] = release;
    }
  };

  /// Notes on a block's runs, which follow them as they move. A new run has none.
  struct Marks {
    /// The RunChooser sets these, and reset() clears them.
    std::uint64_t marked = 0;
    /// The map sets these for runs whose block or place has changed, and may for others.
    std::uint64_t moved = 0;
  };

  /// The nodes chosen for a job. It takes each of these runs whole, except for one.
  struct Choice {
    std::vector<RunSelection> runs;
    /// That run's block among blocks(), its place there, and how many of its first nodes are taken.
    std::size_t block = 0;
    std::uint32_t place = 0;
    std::uint32_t nodes = 0;
  };

  RunMap(const Config& config, const Machine& machine) : config_(config), machine_(machine) {}

  void reset(Interval window);
  /// Moves the chosen nodes to their rank, once the machine has started the job on them. `job` is
  /// its part of Machine::held().
  void job_started(std::span<const Machine::Held> job, const Choice& choice);
  /// The chosen nodes are not promised in `during`, which is inside the window.
  Handovers promise(const Choice& choice, Interval during);

  /// The nodes that are promised over each interval, by its beginning.
  std::vector<std::pair<Interval, NodeList>> promises() const;

  const Config& config() const { return config_; }
  const Machine& machine() const { return machine_; }
  Interval window() const { return window_; }
  /// No promise is 2^29 s off, so all later times are alike.
  Offset offset(Instant time) const {
    return static_cast<Offset>(std::min<std::int64_t>((time - window_.begin).count(), 1 << 29));
  }

  std::span<RunBlock* const> blocks() const { return order_; }
  static Block& as_block(RunBlock* block) { return *static_cast<Block*>(block); }
  const Block& block(std::size_t position) const { return as_block(order_[position]); }
  /// By block.
  std::span<Marks> marks() { return marks_; }

  /// Counts the starts, and the promises of idle nodes.
  std::uint64_t idle_changes() const { return idle_changes_; }

 private:
  Block& new_block(std::size_t position);
  std::pair<Block*, std::uint32_t> insert(std::size_t position, std::uint32_t place, NodeRun run,
                                          ReleaseRank rank, Instant release, bool shares_promises);
  void split(std::size_t position);

  const Config& config_;
  const Machine& machine_;
  Interval window_;
  std::deque<Block> storage_;
  /// None is empty.
  std::vector<RunBlock*> order_;
  std::vector<Marks> marks_;
  std::uint64_t idle_changes_ = 0;
  NodeList idle_runs_;
  std::vector<RunBlock::Group> both_halves_;
  /// The runs of a job that has started, each with the end of its promises among the others.
  std::vector<std::pair<NodeRun, std::size_t>> started_;
  std::vector<PackedInterval> started_promises_;
};

/// Calls visit(i) for each bit of a mask, from the lowest.
template <class Visit>
void for_each_bit(std::uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<std::uint32_t>(std::countr_zero(mask)));
}

}  // namespace fairwarp::slurm
