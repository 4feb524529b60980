#pragma once

#include <span>
#include <vector>

#include "scheduler/slurm/selection/tally.hpp"

namespace fairwarp::slurm {

/// A chosen node, as it was when the job was granted its part.
struct Seat {
  const NodeShape* shape = nullptr;
  Row used;
  Grant grant;
};

/// The rows of a job that shares its nodes, which are in order: its tasks go round the nodes, each
/// node's CPUs go round its sockets, and its devices are those nearest to its cores.
std::vector<Amount> share_out(const Layout& layout, const Needs& needs, std::span<const Seat> seats,
                              bool in_full, Reach reach);

/// The CPUs that a job would be charged for on idle nodes of these kinds.
Amount cpus_on_idle(const Layout& layout, const Needs& needs, std::span<const KindId> kinds);

/// The fewest idle nodes of one kind that hold the job, up to the most that it may have.
std::uint32_t idle_nodes_needed(const Layout& layout, const Needs& needs, KindId kind);

}  // namespace fairwarp::slurm
