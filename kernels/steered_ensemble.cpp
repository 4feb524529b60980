#include "kernels/steered_ensemble.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace fairwarp {

void SteeredEnsemble::advance(std::span<const Move> moves) {
  const std::span<const Decision> stops = decisions();
  if (moves.size() != stops.size()) throw std::invalid_argument("each member needs one move");
  for (std::size_t place = 0; place < moves.size(); ++place) {
    const auto [choice, first] = moves[place];
    const bool is_possible =
        choice == Move::kRestart
            ? std::size_t{index(first)} + ensemble_.members[place].jobs <= ensemble_.jobs.size()
            : choice < std::min(stops[place].waiting, kShownJobs);
    if (is_possible) continue;
    throw std::invalid_argument("member " + std::to_string(place) + " has no such " +
                                (choice == Move::kRestart ? "window of jobs" : "job to choose"));
  }
  make_moves(moves);
}

}  // namespace fairwarp
