#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

/// What a run's machine has, whatever its policy makes of that. FUTURE nodes are no part of it.
struct MachineSize {
  std::uint64_t nodes = 0;
  /// Of those, the ones that are down throughout.
  std::uint64_t nodes_down = 0;
  std::uint64_t cpus = 0;
  std::uint64_t gpus = 0;
  std::uint64_t memory_mib = 0;
  /// The scenario's, in words.
  std::vector<std::string> outages;

  bool operator==(const MachineSize&) const = default;
};

MachineSize size_of_machine(const Site& site, const Scenario& scenario);

/// Adds the scenario's nodes, and then makes those that it removes FUTURE. Throws InputError for a
/// name that the site lacks.
void resize_machine(Workload& workload, const Scenario& scenario, const Notify& notify);

/// Under `slurm` a maintenance reservation keeps each outage clear of jobs. The other policies know
/// no reservations, and drain its nodes from its beginning.
void plan_outages(Workload& workload, const Scenario& scenario, const Notify& notify);

}  // namespace fairwarp
