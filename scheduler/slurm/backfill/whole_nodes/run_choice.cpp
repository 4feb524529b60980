#include "scheduler/slurm/backfill/whole_nodes/run_choice.hpp"

namespace fairwarp::slurm {

RunChooser::RunChooser(const RunMap& map) : map_(map), beginning_at_(map.machine().nodes()) {
  for (std::uint32_t node = 0; node <= map.machine().nodes(); ++node)
    borders_.push_back({node, node});
}

void RunChooser::choose(std::span<const std::uint64_t> released, const Needs& needs,
                        RunMap::Choice& choice) {
  Address last = 0;
  if (needs.takes_first_fit) {
    last = lowest(released);
    masks_.assign(released.size(), 0);
    choice.nodes = 1;
  } else {
    const EqualNodes::Fit fit = best_fit_.fit(join(released), needs.min_nodes);
    // It marks whichever are fewer: the runs that are taken, or those that are left.
    if (fit.whole.size() <= fit.others.size()) {
      masks_.assign(released.size(), 0);
      for (const NodeRun run : fit.whole) toggle(run);
    } else {
      masks_.assign(released.begin(), released.end());
      for (const NodeRun run : fit.others) toggle(run);
    }
    last = toggle(fit.last);
    choice.nodes = fit.last.end_index() - run_at(last).begin_index();
  }
  choice.block = last / 64;
  choice.place = last % 64;
  masks_[choice.block] |= std::uint64_t{1} << choice.place;

  choice.runs.resize(masks_.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < masks_.size(); ++i) {
    choice.runs[count] = {map_.blocks()[i], masks_[i]};
    count += masks_[i] != 0 ? 1 : 0;
  }
  choice.runs.resize(count);
}

/// Returns the released runs, with those that touch joined. Each run merges with the one that ends
/// where it begins and the one that begins where it ends, without a branch.
std::span<const NodeRun> RunChooser::join(std::span<const std::uint64_t> released) {
  if (runs_.size() < 64 * released.size()) runs_.resize(128 * released.size());
  Border* const borders = borders_.data();
  std::size_t pieces = 0;
  for (std::uint32_t i = 0; i < released.size(); ++i) {
    const RunMap::Block& block = map_.block(i);
    for_each_bit(released[i], [&](std::uint32_t place) {
      const NodeRun piece = runs_[pieces++] = block.run(place);
      const std::uint32_t begin =
          std::exchange(borders[piece.begin_index()].begin_of_left, piece.begin_index());
      const std::uint32_t end =
          std::exchange(borders[piece.end_index()].end_of_right, piece.end_index());
      borders[begin].end_of_right = end;
      borders[end].begin_of_left = begin;
      beginning_at_[piece.begin_index()] = 64 * i + place;
    });
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < pieces; ++i) {
    const std::uint32_t begin = runs_[i].begin_index();
    const std::uint32_t end = std::exchange(borders[begin].end_of_right, begin);
    borders[end].begin_of_left = end;
    runs_[count] = {NodeId{begin}, end - begin};
    count += end != begin ? 1 : 0;
  }
  return std::span(runs_).first(count);
}

/// Flips the bits of the pieces that have any of these nodes, and returns the last.
RunChooser::Address RunChooser::toggle(NodeRun nodes) {
  Address address = 0;
  for (std::uint32_t node = nodes.begin_index(); node < nodes.end_index();
       node += run_at(address).count) {
    address = beginning_at_[node];
    masks_[address / 64] ^= std::uint64_t{1} << address % 64;
  }
  return address;
}

RunChooser::Address RunChooser::lowest(std::span<const std::uint64_t> released) const {
  std::uint64_t best = ~std::uint64_t{0};
  for (std::uint32_t i = 0; i < released.size(); ++i) {
    const RunMap::Block& block = map_.block(i);
    for_each_bit(released[i], [&](std::uint32_t place) {
      best = std::min(best, std::uint64_t{index(block.firsts[place])} << 32 | (64 * i + place));
    });
  }
  return static_cast<Address>(best);
}

}  // namespace fairwarp::slurm
