#pragma once

// What a topology makes of a choice of nodes. Each `pool` lists offering nodes in order.

#include <span>

#include "scheduler/slurm/selection/choice.hpp"

namespace fairwarp::slurm {

/// Whether a tree or blocks sway the choice of nodes in any partition.
bool has_topology(const Layout& layout);
/// The kind of topology that a job's nodes are chosen by. Blocks go before every other method, and
/// a tree only before best fit.
TopologyKind topology_kind_for(const Layout& layout, const Needs& needs);
/// That of the job's partition. The site has at least one.
const Topology& topology_of(const Layout& layout, const Needs& needs);
/// What counts of `--switches`. 0 is any number.
std::uint32_t most_leaves(const Config& config, const Request& request);

/// If no node on offer is in a block, the other methods choose.
bool reaches_a_block(const Choice& choice);

// These begin with a choice that was just reset, and return whether the job fits.
bool take_in_tree(Choice& choice, std::span<const NodeId> pool);
bool take_in_blocks(Choice& choice, std::span<const NodeId> pool);

/// Whether a finished choice in a tree has few enough leaves for a job that waits for switches.
bool keeps_to_its_switches(const Choice& choice);

}  // namespace fairwarp::slurm
