#pragma once

#include <span>

#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// Whether a job under this association is among both the users and the accounts that may.
bool may_use(const Reservation& reservation, AssocId assoc, const AssociationTree& tree);

/// Why slurmctld would turn a submission away, if it would: no partition takes it or could ever
/// hold it, its reservation is for others, or it breaks a submit count, or with DenyOnLimit a limit
/// by itself. `entries` are those of Controller::draft_entries().
Reason refusal_of(Controller& controller, std::span<const Entry> entries);

}  // namespace fairwarp::slurm
