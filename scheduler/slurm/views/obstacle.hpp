#pragma once

#include <cstdint>
#include <optional>

#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// What keeps an eligible job from starting at this moment, whatever Reason the schedulers give it.
struct Obstacle {
  enum class Kind : std::uint8_t {
    /// It has room, which is kept for jobs ahead of it or taken by those that start now.
    kOtherJobs,
    kLicenses,
    kReservation,
    kNodesOutOfService,
    /// There is room, but on nodes that it may not share with other users.
    kOtherUsers,
    /// There would be room, but for the rules of OverSubscribe, or for MaxCPUsPerNode.
    kSharing,
    kCpuCap,
    /// It takes whole nodes, and too few are idle.
    kIdleNodes,
    /// Enough of everything is free, but not on the sockets that its GPUs belong to.
    kSocket,
    /// Enough is free, but not in a shape that node selection gives it.
    kShape,
    /// One or more of the three flags below.
    kResources,
  };

  Kind kind = Kind::kOtherJobs;
  /// The fewest that would make room for it if they were all free.
  bool lacks_devices = false;
  bool lacks_memory = false;
  bool lacks_cpus = false;
  /// With kIdleNodes, those that would suit it.
  std::uint32_t idle_nodes = 0;
  /// With kReservation.
  std::optional<ReservationId> reservation;
  /// With kLicenses, what the running jobs hold.
  TresAmounts licenses_in_use;
};

/// `started` are the jobs that the schedulers would start now, whose licences count as in use.
Obstacle obstacle_to(const Entry& entry, Dispatch& dispatch, Instant now,
                     std::span<const std::pair<JobKey, RunningJob>> started);

/// What the job would hold and be billed: on `nodes` if it has any planned, or else on an idle
/// machine. If it fits nowhere, what it asks for.
TresAmounts tres_to_be_charged(const Needs& needs, std::span<const NodeRun> nodes,
                               Dispatch& dispatch);

}  // namespace fairwarp::slurm
