#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/core/types.hpp"

namespace fairwarp::slurm {

/// All that decides who may preempt a running job. It does not change while the job runs.
struct Exposure {
  static constexpr std::uint32_t kNotByPriority = 0xffffffff;

  /// When its exempt time is over. kNever if no job may ever preempt it.
  Instant from = kNever;
  /// The index of its partition or of its QOS, as PreemptType has it.
  std::uint32_t group = 0;
  /// With PreemptMode=WITHIN, jobs of its own QOS that have a higher priority may preempt it.
  std::uint32_t priority = kNotByPriority;
};

/// The groups of running jobs that the jobs of one partition or QOS may preempt.
struct PreemptableGroups {
  /// Whether all the jobs of each group are exposed.
  std::vector<bool> whole;
  /// The group in which that depends on priority.
  std::optional<std::uint32_t> by_priority;

  auto operator<=>(const PreemptableGroups&) const = default;
};

/// All that decides which jobs a waiting job may preempt at one moment. Jobs that may preempt none
/// have the default value.
struct Preemptor {
  const PreemptableGroups* groups = nullptr;
  /// 0 where it does not matter.
  std::uint32_t priority = 0;
  Instant now{};

  bool may_preempt_any() const { return groups != nullptr; }
  bool may_preempt(const Exposure& job) const {
    return may_preempt_any() && job.from <= now &&
           (groups->by_priority == job.group ? job.priority < priority : groups->whole[job.group]);
  }

  bool operator==(const Preemptor&) const = default;
};

}  // namespace fairwarp::slurm
