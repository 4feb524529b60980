#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/slurm/views.hpp"

namespace fairwarp {

/// A job, or some tasks of an array.
struct SqueueRow {
  const CapturedJob* job;
  std::string label;
  std::vector<PartitionId> partitions;
  /// kFailed for a job that the passes preempt.
  JobState state;
  std::string reason = "None";
  std::uint32_t priority = 0;
  Instant start = kNever;
  /// Running or planned.
  NodeList nodes;
  std::uint32_t node_count = 0;
  std::uint64_t cpus = 0;
  /// What a running job holds.
  TresAmounts tres;
  /// What Slurm's layouts print after the Reason. CSV and JSON have the Reason alone.
  std::string reason_detail = {};
};

/// The states that `--states` names, or with no name all. Throws InputError.
std::set<JobState> read_listed_states(std::span<const std::string> names);

/// Slurm's `squeue`.
std::string queue_text(std::span<const SqueueRow> rows, const OpenSite& open,
                       const SqueueOptions& options);
Table queue_table(std::span<const SqueueRow> rows, const Site& site);

}  // namespace fairwarp
