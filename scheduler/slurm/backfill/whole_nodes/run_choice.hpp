#pragma once

#include <span>
#include <vector>

#include "kernels/core/huge_pages.hpp"
#include "kernels/run_fit.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

namespace fairwarp::slurm {

/// Best fit among some of a RunMap's runs, here called pieces. Those are not in the order of nodes,
/// and it joins the ones that touch without sorting them.
///
/// The next job mostly has all the pieces that the last one left. So they stay joined, and are
/// marked in the map. A choice unmarks its pieces, and only chosen pieces ever change.
class RunChooser {
 public:
  explicit RunChooser(RunMap& map) : map_(map), borders_(map.machine().nodes() + 1) {}

  /// `released` has a mask for each of the first blocks, and `nodes` nodes in all, which is enough.
  void choose(std::span<const std::uint64_t> released, std::uint32_t nodes, const Needs& needs,
              RunMap::Choice& choice);

 private:
  /// A piece's block times 64, plus its place there.
  using Address = std::uint32_t;
  /// A place in `runs_`, plus `first_ticket_`. Older tickets stand for a vacant place.
  using Ticket = std::uint32_t;
  /// An old ticket reads the first place and writes the second, so no read waits for a write.
  static constexpr std::size_t kVacantPlaces = 2;

  /// What meets at the border before a node. A run that has gone leaves its place vacant, so a
  /// ticket is never wrong.
  struct Border {
    Ticket run_before = 0;
    Ticket run_after = 0;
    /// The piece that begins here, if one is joined, and its end.
    Address piece = 0;
    std::uint32_t piece_end = 0;
  };

  Address choose_pieces(std::span<const std::uint64_t> released, std::uint32_t& nodes);
  void join(std::span<const std::uint64_t> released);
  void forget_joined();
  void add_run(NodeRun run);
  std::uint32_t remove_run(Ticket ticket);
  Address toggle(NodeRun nodes);
  Address lowest(std::span<const std::uint64_t> released) const;
  NodeRun piece_at(Address address) const { return map_.block(address / 64).run(address % 64); }

  RunMap& map_;
  /// By node.
  HugePageVector<Border> borders_;
  /// The marked pieces, joined.
  RunColumns runs_;
  /// Its type is wider than a ticket, so that no store to a border can be taken to change it.
  std::size_t first_ticket_ = 0;
  std::size_t joined_pieces_ = 0;
  /// The places in `runs_` that are not vacant.
  std::size_t joined_runs_ = 0;

  RunColumns listed_;
  std::vector<std::uint64_t> masks_;
};

}  // namespace fairwarp::slurm
