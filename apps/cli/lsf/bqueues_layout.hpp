#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/lsf/shares/share_tables.hpp"

namespace fairwarp::lsf {

/// As in LSF, the counts are of slots.
struct QueueState {
  QueueId id{};
  std::int64_t pending = 0;
  std::int64_t running = 0;
  std::int64_t reserved = 0;
  /// Each with the name of the queue or host partition that it is under.
  std::vector<std::pair<std::string, ShareTable>> tables{};
};

// The columns RUN_TIME and GPU_RUN_TIME.
std::int64_t run_time_of(const ShareAccountRow& row);
std::int64_t gpu_time_of(const ShareAccountRow& row);

/// As `bqueues` has it.
std::string short_listing(const LsfRules& rules, std::span<const QueueState> states);
/// As `bqueues -l` has it, less what is not modelled. It can be read back as a saved one.
std::string long_listing(const LsfRules& rules, std::span<const QueueState> states);

}  // namespace fairwarp::lsf
