#pragma once

// A job's part of a node is a NodeShare outside the scheduler, and a row inside it.

#include <optional>
#include <span>

#include "scheduler/slurm/selection/layout.hpp"

namespace fairwarp::slurm {

NodeShare share_of(const Layout& layout, NodeId node, Row row);

/// Fills an empty row. Cores and devices whose place the share does not give are taken from those
/// that `free` has, and the cores evenly from its sockets.
void fill_row(const Layout& layout, NodeId node, const std::optional<Tenancy>& tenancy,
              const NodeShare& share, Row free, std::span<Amount> row);

}  // namespace fairwarp::slurm
