#pragma once

#include <span>

#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// Whether a job under this association is among both the users and the accounts that may.
bool may_use(const Reservation& reservation, AssocId assoc, const AssociationTree& tree);

/// Whether a new job breaks the caps on arrays, or MaxJobCount. `jobs` counts its tasks or its
/// components, and `last_task` is an array's highest index.
Reason refusal_by_caps(Controller& controller, std::size_t jobs,
                       std::optional<std::uint32_t> last_task, Instant now);

/// Why slurmctld would turn a submission away, if it would: no partition takes it or could ever
/// hold it, its reservation is for others, it cannot meet its deadline, or it breaks a submit
/// count, or with DenyOnLimit a limit by itself. `entries` are those of
/// Controller::draft_entries().
Reason refusal_of(Controller& controller, std::span<const Entry> entries);

/// What turns the job away or keeps it from ever starting, with the entry that meets it. The Reason
/// is none if it could start at once. The controller has no jobs and no usage.
std::pair<const Entry*, Reason> lasting_obstacle(Controller& controller,
                                                 std::span<const Entry> entries);

}  // namespace fairwarp::slurm
