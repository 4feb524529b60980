#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "host/site/site.hpp"
#include "scheduler/slurm/config/config.hpp"
#include "scheduler/slurm/selection/row.hpp"

namespace fairwarp::slurm {

/// Whether a job is to start, or is only planned. Some rules hold only for one that starts.
enum class Purpose { kStart, kPlan };

/// How a job takes its place beside others.
struct Tenancy {
  PartitionId partition{};
  /// It may be put on cores that are in use, and others on its own. Otherwise it is a *lone* job.
  bool shares = false;
  /// It takes all the cores of its nodes.
  bool is_whole = false;
  /// It has asked to share or must, even if its partition lets it share with none.
  bool is_willing = false;
  /// It is tried in a look-ahead that has forgotten which jobs are willing.
  bool overlooks_willing = false;
};

/// Who may be put beside whom under OverSubscribe. Its slots of a row tell which partitions' jobs
/// are on a node, and on which cores. Selection does not read them: view() turns a row into one in
/// which the cores in use are just those that keep a job off.
class Sharing {
 public:
  /// One try of a job. Its stages allow more and more, and the first in which it fits counts.
  struct Stage {
    /// The first slots of the counts in which any job on a core keeps it off.
    std::span<const std::uint32_t> counts;
    /// So many other jobs of its partition may be on a core, or under select/linear on a node.
    Amount depth = 0;
    bool shares = false;
    Purpose purpose = Purpose::kPlan;
  };
  using Stages = absl::InlinedVector<Stage, 4>;

  Sharing() = default;
  /// Its slots come after the `row_size` others.
  Sharing(const Site& site, const Config& config, std::size_t row_size);

  std::size_t row_size() const { return row_size_; }
  bool is_on() const { return lone_slot_ != 0; }
  /// Whether sharing can keep a job of the partition off a node, or let it on one.
  bool touches(PartitionId id) const { return partitions_[id].jobs_per_core > 0; }
  /// No core of the partition, or of any, has more jobs.
  Amount most_jobs_per_core(PartitionId id) const {
    return std::max<Amount>(partitions_[id].jobs_per_core, 1);
  }
  Amount most_jobs_per_core() const { return most_jobs_per_core_; }
  /// The slot with the CPUs that count against the partition's MaxCPUsPerNode.
  std::size_t cpus_slot(PartitionId id) const { return partitions_[id].cpus_slot; }

  Tenancy tenancy_of(const Request& request, PartitionId id) const;
  /// Whether the job shares only because it asked to.
  bool is_voluntary(const Tenancy& job) const {
    return job.shares && !partitions_[job.partition].is_forced;
  }

  /// For a job in a partition that it touches(). With `is_alone` it acts as if it had not asked to
  /// share.
  Stages stages(const Tenancy& job, bool is_alone, Purpose purpose) const;
  /// Writes what is in the job's way on a node that has `used` in use.
  void view(const Tenancy& job, const Stage& stage, const NodeShape& shape, Row used,
            std::span<Amount> in_the_way) const;

  /// Completes a job's row, which has its CPUs and its counts of cores. It gets `cores` if they are
  /// known, and otherwise the lowest of those that `used` has least in use.
  void enter(const Tenancy& job, const NodeShape& shape, std::span<const std::uint32_t> cores,
             Row used, std::span<Amount> row) const;
  /// Those that enter() gave.
  std::vector<std::uint32_t> cores_in(const NodeShape& shape, Row row) const;

 private:
  struct Terms {
    /// How many of its own jobs may be on a core. 0 if they never share.
    Amount depth = 0;
    /// The sum of that over the partitions that have any of its nodes.
    Amount jobs_per_core = 0;
    bool is_forced = false;
    bool is_exclusive = false;
    std::uint32_t cpus_slot = kCpuSlot;
    /// The first slot of the counts of its sharing jobs on each core.
    std::uint32_t counts = 0;
    /// Stage::counts for each stage that keeps off all its own jobs, and last for the others.
    std::vector<std::vector<std::uint32_t>> avoided;
  };

  void find_depths(const Site& site);
  void list_avoided(const Site& site, const Config& config, PartitionId id);
  bool is_barred(const Tenancy& job, const Stage& stage, Row used) const;
  Amount jobs_on(std::uint32_t core, std::span<const std::uint32_t> counts, Row row) const;

  Column<PartitionId, Terms> partitions_;
  std::size_t row_size_ = 0;
  Amount most_jobs_per_core_ = 1;
  bool is_linear_ = false;
  bool preempts_ = false;
  bool only_willing_jobs_bar_ = false;
  bool bars_everywhere_ = false;
  /// The slots that count a node's lone jobs, its sharing jobs, those of these that let no other
  /// job start there, and its willing jobs.
  std::uint32_t lone_slot_ = 0;
  std::uint32_t sharing_slot_ = 0;
  std::uint32_t closed_slot_ = 0;
  std::uint32_t willing_slot_ = 0;
  /// The first slots of the counts on each core: of lone jobs, and then of each partition's others.
  std::vector<std::uint32_t> all_counts_;
};

}  // namespace fairwarp::slurm
