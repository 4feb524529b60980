#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/types.hpp"

namespace fairwarp {

enum class EntryState : std::uint8_t {
  kQueued,   ///< scored and ordered
  kBlocked,  ///< scored, but left out of the order: held, deferred, waiting for a dependency
  kRunning,  ///< left out of the order, and scored only with CALCULATE_RUNNING
};

/// One job in one partition, as the priority passes see it.
struct QueueEntry {
  Instant submit{};
  /// When the job began to age, or kNever if it does not.
  Instant accrue = kNever;
  /// A user association.
  AssocId assoc{};
  PartitionId partition{};
  /// Outranks priority in the order. Slurm puts the reservation and the partition tier here.
  std::uint32_t precedence = 0;
  /// `Priority` of the association and of the QOS.
  std::uint32_t assoc_priority = 0;
  std::uint32_t qos_priority = 0;
  std::uint32_t nodes = 1;
  std::uint32_t cpus = 1;
  /// 0 stands for the partition's MaxTime.
  std::uint32_t time_limit_minutes = 0;
  std::int32_t site = 0;
  std::int32_t nice = 0;
  /// With `is_fixed`, the priority that an administrator set, or 0 for a hold.
  std::uint32_t fixed_priority = 0;
  bool is_fixed = false;
  /// Slurm adds such a job's partition term last, which can round differently.
  bool in_several_partitions = false;
  EntryState state = EntryState::kQueued;
};

/// Entries with the amounts they request: one row of ScoreRules::tres_weights.size() values each.
struct EntryBatch {
  std::span<const QueueEntry> entries;
  std::span<const std::uint64_t> tres;
};

/// PriorityWeight*, the PriorityFlags that bear on scoring, and the figures that normalise factors.
struct Multifactor {
  std::uint32_t weight_age = 0;
  std::uint32_t weight_assoc = 0;
  std::uint32_t weight_fairshare = 0;
  std::uint32_t weight_size = 0;
  std::uint32_t weight_partition = 0;
  std::uint32_t weight_qos = 0;
  Duration max_age = std::chrono::days{7};

  std::uint32_t cluster_nodes = 1;
  std::uint32_t cluster_cpus = 1;
  std::uint32_t largest_assoc_priority = 0;
  std::uint32_t largest_job_factor = 0;
  std::uint32_t largest_qos_priority = 0;

  bool favor_small = false;
  bool small_relative_to_time = false;
  bool accrue_always = false;
  bool calculate_running = false;
  bool increase_only = false;
  bool normalize_assoc = true;
  bool normalize_partition = true;
  bool normalize_qos = true;
  bool normalize_tres = true;

  bool operator==(const Multifactor&) const = default;
};

struct PartitionRule {
  /// PriorityJobFactor.
  std::uint32_t job_factor = 1;
  /// Slurm divides by this value when a partition has no MaxTime.
  std::uint32_t max_time_minutes = 0xffffffff;

  bool operator==(const PartitionRule&) const = default;
};

/// ScoreRules without ownership, for host and device.
struct ScoreRulesView {
  Multifactor multifactor;
  std::span<const PartitionRule> partitions;
  std::span<const double> tres_weights;
  std::span<const std::uint64_t> partition_tres;
};

struct ScoreRules {
  Multifactor multifactor;
  std::vector<PartitionRule> partitions{PartitionRule{}};
  /// PriorityWeightTRES, in Slurm's order of TRES. Each is finite.
  std::vector<double> tres_weights;
  /// Each partition's totals: one row of tres_weights.size() values.
  std::vector<std::uint64_t> partition_tres;

  bool operator==(const ScoreRules&) const = default;
  ScoreRulesView view() const { return {multifactor, partitions, tres_weights, partition_tres}; }
};

}  // namespace fairwarp
