#pragma once

#include "host/site/association_tree.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// The tree's shape, with siblings in the order in which the release stores them.
ShareTree configured_tree(const Config& config, const AssociationTree& associations);

}  // namespace fairwarp::slurm
