#include "scheduler/slurm/backfill/whole_nodes/run_choice.hpp"

namespace fairwarp::slurm {

void RunChooser::choose(std::span<const std::uint64_t> released, std::uint32_t nodes,
                        const Needs& needs, RunMap::Choice& choice) {
  Address last = 0;
  if (nodes == needs.min_nodes) {
    // It takes them all.
    forget_joined();
    masks_.assign(released.begin(), released.end());
    while (masks_.back() == 0) masks_.pop_back();
    last = static_cast<Address>(64 * (masks_.size() - 1) + std::countr_zero(masks_.back()));
    choice.nodes = piece_at(last).count;
  } else if (needs.takes_first_fit) {
    forget_joined();
    masks_.assign(released.size(), 0);
    last = lowest(released);
    masks_[last / 64] = std::uint64_t{1} << last % 64;
    choice.nodes = 1;
  } else {
    last = choose_pieces(released, choice.nodes = needs.min_nodes);
  }
  choice.block = last / 64;
  choice.place = last % 64;

  choice.runs.resize(masks_.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < masks_.size(); ++i) {
    choice.runs[count] = {map_.blocks()[i], masks_[i]};
    count += masks_[i] != 0 ? 1 : 0;
  }
  choice.runs.resize(count);
}

/// Leaves the chosen pieces in `masks_`. Returns the last, and sets `nodes` to those taken from it.
RunChooser::Address RunChooser::choose_pieces(std::span<const std::uint64_t> released,
                                              std::uint32_t& nodes) {
  join(released);
  const NodeRun last = take_best_fit(runs_, nodes, listed_);
  joined_runs_ -= listed_.size;

  // It goes through whichever are fewer: the runs that are taken, or those that are left.
  if (listed_.size <= joined_runs_) {
    masks_.assign(released.size(), 0);
  } else {
    masks_.assign(released.begin(), released.end());
    list_nonempty(runs_, listed_);
  }
  for (std::size_t i = 0; i < listed_.size; ++i) toggle(listed_[i]);
  const Address address = toggle(last);
  const NodeRun piece = piece_at(address);
  nodes = last.end_index() - piece.begin_index();

  const std::uint32_t end = last.begin_index() + remove_run(borders_[index(last.first)].run_after);
  if (piece.end_index() < end) add_run({NodeId{piece.end_index()}, end - piece.end_index()});
  const std::span<RunMap::Marks> marks = map_.marks();
  std::size_t pieces = 0;
  for (std::size_t i = 0; i < released.size(); ++i)
    pieces += std::popcount(marks[i].marked = released[i] & ~masks_[i]);
  joined_pieces_ = pieces;
  return address;
}

/// Each new piece merges with the run that ends where it begins and the one that begins where it
/// ends, without a branch.
void RunChooser::join(std::span<const std::uint64_t> released) {
  const std::span<RunMap::Marks> marks = map_.marks();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < released.size(); ++i)
    kept += std::popcount(marks[i].marked & released[i]);
  // Vacant places cost little, but best fit reads them all. No other limit was measured.
  constexpr std::size_t kPlacesPerPiece = 4;
  if (kept != joined_pieces_ || runs_.size > kPlacesPerPiece * kept) forget_joined();
  runs_.reserve(runs_.size + 64 * released.size() + kVacantPlaces + 1);
  while (runs_.size < kVacantPlaces) runs_.push_back({});

  for (std::uint32_t i = 0; i < released.size(); ++i) {
    const RunMap::Block& block = map_.block(i);
    const auto [marked, moved] = std::exchange(marks[i], {});
    for_each_bit(marked & moved, [&](std::uint32_t place) {
      borders_[index(block.firsts[place])].piece = 64 * i + place;
    });
    for_each_bit(released[i] & ~marked, [&](std::uint32_t place) {
      const NodeRun piece = block.run(place);
      Border& begin = borders_[piece.begin_index()];
      begin.piece = 64 * i + place;
      begin.piece_end = piece.end_index();
      const std::uint32_t before = remove_run(begin.run_before);
      const std::uint32_t after = remove_run(borders_[piece.end_index()].run_after);
      add_run({NodeId{piece.begin_index() - before}, before + piece.count + after});
    });
  }
}

void RunChooser::forget_joined() {
  if (runs_.size == 0) return;
  if (joined_pieces_ > 0) std::ranges::fill(map_.marks(), RunMap::Marks{});
  first_ticket_ += std::exchange(runs_.size, 0);
  joined_pieces_ = joined_runs_ = 0;
  if (first_ticket_ >> 31 == 0) return;
  std::ranges::fill(borders_, Border{});
  first_ticket_ = 0;
}

inline void RunChooser::add_run(NodeRun run) {
  const auto ticket = static_cast<Ticket>(first_ticket_ + runs_.size);
  borders_[run.begin_index()].run_after = borders_[run.end_index()].run_before = ticket;
  runs_.push_back(run);
  ++joined_runs_;
}

/// Returns its nodes.
inline std::uint32_t RunChooser::remove_run(Ticket ticket) {
  // These masks keep the compiler from making branches, which no processor could predict.
  const std::size_t distance = ticket - first_ticket_;
  const std::size_t is_old = distance >> 63;
  const std::size_t place = distance & (is_old - 1);
  const std::uint32_t nodes = runs_.counts[place];
  runs_.counts[place | is_old] = 0;
  joined_runs_ -= nodes != 0 ? 1 : 0;
  return nodes;
}

/// Flips the bits of the pieces that have any of these nodes, and returns the last.
RunChooser::Address RunChooser::toggle(NodeRun nodes) {
  Address address = 0;
  for (std::uint32_t node = nodes.begin_index(); node < nodes.end_index();
       node = borders_[node].piece_end) {
    address = borders_[node].piece;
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
