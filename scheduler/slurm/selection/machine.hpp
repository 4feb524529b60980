#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/node_set.hpp"
#include "scheduler/slurm/jobs/job_key.hpp"
#include "scheduler/slurm/selection/layout.hpp"

namespace fairwarp::slurm {

/// What a job is given.
struct Allocation {
  NodeList nodes;
  /// A row for each node. Empty if the job has them to itself.
  std::vector<Amount> rows;
};

/// Slurm imagines running jobs released in this order: by expected end, and then job.
using ReleaseKey = std::pair<Instant, JobKey>;

/// What the running jobs hold, and until when they may keep it.
class Machine {
 public:
  /// One run of a running job's nodes.
  struct Held {
    Instant expected_end;
    JobKey job;
    NodeRun nodes;
    /// Its rows in the job's Allocation, or null for whole nodes.
    const Amount* rows = nullptr;

    ReleaseKey key() const { return {expected_end, job}; }
  };

  explicit Machine(const Layout& layout);

  std::uint32_t nodes() const { return idle_.cluster_nodes(); }
  const NodeSet& idle() const { return idle_; }
  std::uint32_t idle_count() const { return idle_count_; }
  /// The nodes that run jobs and still have a CPU for another.
  const NodeSet& partly_free() const { return partly_free_; }
  /// What the jobs that share a node use of it.
  Row used(NodeId node) const {
    return used_.empty() ? nothing() : Row(&used_[index(node) * nothing_.size()], nothing_.size());
  }
  Row nothing() const { return nothing_; }
  /// By ReleaseKey. It is put in order when read, so a run of starts and ends costs one pass.
  std::span<const Held> held() const {
    if (!changes_.empty()) merge_changes();
    return held_;
  }

  /// Counts the starts and ends.
  std::uint64_t changes() const { return change_count_; }
  std::span<const Held> held_by(JobKey job, Instant expected_end) const;

  /// The allocation stays where it is until the job is vacated.
  void occupy(JobKey job, const Allocation& allocation, Instant expected_end);
  void vacate(JobKey job, const Allocation& allocation, Instant expected_end);

 private:
  /// A start, or without an allocation an end.
  struct Change {
    ReleaseKey key;
    std::uint64_t sequence;
    const Allocation* allocation;
  };

  void note(ReleaseKey key, const Allocation* allocation);
  void merge_changes() const;
  void add_use(const Allocation& allocation, Amount sign);

  const Layout& layout_;
  NodeSet idle_;
  std::uint32_t idle_count_;
  NodeSet partly_free_;
  std::vector<Amount> nothing_;
  /// A row for each node, from the time when a job first shares one.
  std::vector<Amount> used_;
  mutable std::vector<Held> held_;
  mutable std::vector<Change> changes_;
  std::uint64_t change_count_ = 0;
};

}  // namespace fairwarp::slurm
