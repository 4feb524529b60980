#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>

#include "scheduler/slurm/selection/needs.hpp"

namespace fairwarp::slurm {

using BySocket = std::array<std::int32_t, kMostSockets>;

/// Selection first counts only the cores that are near a job's devices, and then any.
enum class Reach : std::uint8_t { kNear, kAny };

/// The devices of one GresNeed that no job holds on a node.
struct FreeDevices {
  FreeDevices(const GresNeed& need, const NodeShape& shape, Row used);

  std::array<Amount, kMostSockets> on_socket{};
  /// Those that belong to no one socket.
  Amount anywhere = 0;
  /// The most that one GPU has, if they are shares of GPUs.
  Amount on_one_gpu = 0;
  Amount total = 0;
};

/// What one node could give one job. If it has no CPUs, the rest means nothing.
struct NodeOffer {
  Amount cpus = 0;
  /// The cores that those CPUs are picked from, and how many of them are kept for GPU jobs.
  BySocket cores{};
  BySocket restricted{};
  /// The most tasks that its devices serve.
  Amount tasks = kUnlimitedCount;
  /// The CPUs that come with its devices, however few the job still lacks.
  Amount least_cpus = 0;
  /// A count for each of Needs::gres.
  absl::InlinedVector<Amount, 2> devices;
  /// Among nodes of one weight, those with more GPUs beside a free core go first.
  Amount near_gpus = 0;
  /// The free CPUs and GPUs together. After a failure, the poorest nodes are left out first.
  Amount wealth = 0;
};

/// The offer of a node with `used` in use. See Needs::offer() for `in_full`.
///
/// A node has two sockets of 8 cores, each with 2 GPUs, and 2 and 6 cores are free. To a job of one
/// GPU it offers 6 CPUs within Reach::kNear, and 8 within Reach::kAny.
NodeOffer node_offer(const Needs& needs, const NodeShape& shape, Row used, bool in_full,
                     Reach reach);

/// The same CPUs, for a job that Needs::counts_only_cpus on a node with no restricted cores.
Amount plain_offer(const Needs& needs, const NodeShape& shape, Row used, bool in_full);

/// The step of node_offer() that cuts its cores and CPUs down to those that go with the devices.
void fit_to_devices(const Needs& needs, const NodeShape& shape, Row used, Reach reach,
                    NodeOffer& offer);

/// The devices of a slot that another job could get. A GPU and its shares exclude each other.
Amount free_in(const GresNeed& need, const DeviceSlot& source, const NodeShape& shape, Row used);

inline Amount divided_up(Amount amount, Amount unit) {
  return (amount + unit - 1) / unit;
}

inline Amount sum_of(const BySocket& counts, const NodeShape& shape) {
  Amount sum = 0;
  for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) sum += counts[socket];
  return sum;
}

}  // namespace fairwarp::slurm
