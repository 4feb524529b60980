#pragma once

#include <optional>

#include "host/formats/tariff.hpp"
#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"
#include "scheduler/power/settings.hpp"

namespace fairwarp {

/// In watts.
struct NodePower {
  /// With its GPUs.
  double idle = 0;
  double off = 0;
  /// What jobs add if they hold all its CPUs, and all its GPUs.
  double of_cpus = 0;
  double of_gpus = 0;
  /// A part of one, in a pool of equal nodes.
  double gpus = 0;
  bool may_sleep = false;

  double full() const { return idle + of_cpus + of_gpus; }
};

/// What a machine draws, and when its nodes sleep.
struct PowerModel {
  Column<NodeId, NodePower> nodes;
  /// Of the nodes that are down throughout, and no longer among `nodes`.
  double base_watts = 0;
  /// If not, nodes sleep and wake, but no figure of energy is known.
  bool knows_watts = false;
  /// If so, no run counts for more than its nodes' busy power.
  bool is_capped = false;
  Duration suspend_time = kUnlimitedTime;
  Duration resume_time{0};
  Tariff price;
  Tariff carbon;
};

/// Absent if neither the settings nor the history say anything of power. It switches off the nodes
/// that are over a cap, and leaves in JobTable::watts only what a job adds to idle nodes. Throws
/// InputError.
std::optional<PowerModel> make_power_model(Workload& workload, const PowerSettings& settings,
                                           const Notify& notify);

/// Spreads the power of the nodes that had these `states` over a policy's pool of equal nodes.
void pool_power(PowerModel& model, const Column<NodeId, NodeState>& states, std::uint32_t nodes);

}  // namespace fairwarp
