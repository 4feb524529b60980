#pragma once

// One member of a SteeredEnsemble from one stop to the next, on a core or on a warp.

#include <algorithm>
#include <cstdint>

#include "kernels/easy/member.hpp"
#include "kernels/steered_ensemble.hpp"

namespace fairwarp::easy {

/// All that a member keeps between two moves, besides its queue and its running jobs.
struct SteeredState {
  Member member;
  StepState step;
  Progress progress;
};

/// `running` is empty if the move is a restart. `shown` is as the member's last move left it, when
/// so many jobs were `waiting`.
template <class Team, class Running>
FAIRWARP_HOST_DEVICE Decision make_move(Team& team, Running& running, const EnsembleView& ensemble,
                                        SteeredState& state, Move move, std::uint32_t waiting,
                                        ShownJob* shown) {
  Member& member = state.member;
  if (move.choice == Move::kRestart) {
    member.first = move.first;
    member.order = {.inputs = 0, .columns = 0, .is_bounded = true};
    state.step = {.free = member.nodes};
    state.progress = {index(move.first)};
  }
  NoMeter meter;
  using Cluster = MemberCluster<Team, Running, NoMeter>;
  Cluster cluster(team, running, meter, ensemble, member, state.progress, nullptr);
  Step<Team, Cluster, Head::kChosen> step(team, cluster, {}, member.order, member.backfills,
                                          state.step);
  if (move.choice != Move::kRestart) step.choose(move.choice);
  while (!step.state().awaits_choice && cluster.next_second() != Instant{kNever}) {
    step.run_second(cluster.next_second());
  }
  state.step = step.state();
  state.progress = cluster.progress();

  const StepState& stop = state.step;
  const std::uint32_t rows = std::max(waiting, stop.size);
  for (const auto row : team.share(0, rows < kShownJobs ? rows : kShownJobs)) {
    shown[row] = {};
    if (row >= stop.size) continue;
    const Line& line = team.queue().lines[row];
    shown[row] = {static_cast<float>((stop.now - ensemble.jobs[index(line.job)].submit).count()),
                  static_cast<float>(line.limit.count()), static_cast<float>(line.nodes),
                  line.nodes <= stop.free ? 1.0F : 0.0F};
  }
  if (!stop.awaits_choice) return {.figures = state.progress.figures};
  return {stop.now, stop.size, static_cast<std::uint32_t>(stop.free)};
}

}  // namespace fairwarp::easy
