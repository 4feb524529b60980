#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/simulation/event_loop.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp::forecast {

/// What no job holds of a partition at one time, on nodes that are in service and not reserved.
struct Room {
  Instant at;
  /// Absent under a policy that names no nodes. It is then of the whole machine.
  std::optional<PartitionId> partition;
  std::uint32_t idle_nodes = 0;
  std::uint64_t cpus = 0;
  std::uint64_t gpus = 0;
};

/// Appends that of each partition. A run is taken to have an even part of each of its nodes. `loop`
/// is null for an idle machine.
void add_room(const Workload& workload, const EventLoop* loop, const Scenario& scenario, Instant at,
              std::vector<Room>& rooms);

}  // namespace fairwarp::forecast
