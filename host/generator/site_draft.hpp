#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

#include "host/generator/job_draft.hpp"

namespace fairwarp {

inline constexpr Duration kDebugQosWall = std::chrono::minutes{30};
inline constexpr Duration kNormalQosWall = std::chrono::days{1};

/// What each job of a campaign asks of Slurm, on all its nodes together.
struct DraftRequest {
  std::uint64_t nodes, cpus, memory_mib, gpus;
  std::string_view qos;
  /// From its submission until it is eligible.
  Duration delay;
};

/// The nodes of one kind, and their jobs.
struct PartitionDraft {
  PresetKind kind;
  /// Its own nodes, jobs and seed.
  GeneratorShape shape;
  std::uint32_t slots_per_node;
  JobDraft draft;

  DraftRequest request(const Campaign& campaign) const;
};

/// A kind that would get no node or no job is left out, and the first kind takes its part.
std::vector<PartitionDraft> draft_partitions(const GeneratorShape& shape,
                                             const GeneratorMachine& machine);

/// As `sacct -P` would, but for the columns of what only a real run has, such as Start and End.
void write_draft_history(std::span<const PartitionDraft> partitions, std::ostream& out);

}  // namespace fairwarp
