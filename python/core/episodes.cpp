#include "python/core/episodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "apps/cli/flags/simulate.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/classic/ensemble/builder.hpp"

namespace fairwarp::python {
namespace {

void check_steerable(const Simulation& simulation) {
  const Scenario& scenario = simulation.scenario();
  const auto require = [](bool holds, std::string_view obstacle) {
    if (!holds) throw InputError(fmt::format("the environment does not work {}", obstacle));
  };
  require(scenario.policy == "easy" || scenario.policy == "fcfs",
          "under " + scenario.policy + "; try easy or fcfs");
  require(scenario.order.empty(), "with an order, since its agent chooses the jobs");
  require(scenario.power == PowerSettings{}, "with settings of power");
  require(classic::fits_ensemble(simulation.workload()), "with outages");
}

}  // namespace

Episodes::Episodes(std::span<const std::string> arguments, std::int64_t members,
                   std::int64_t jobs) {
  if (members < 1 || members > kMostMembers)
    throw InputError(fmt::format("num_envs is {}; expected 1 to {}", members, kMostMembers));
  SimulateOptions options = read_simulate_flags(arguments, notices_.collector());
  if (options.out) throw InputError("the environment writes no folder");
  const Execution execution = options.execution;
  // This simulation only prepares the workload.
  options.execution.backend = Backend::kCpu;
  SimulateRun run(options);
  const Simulation& simulation = run.simulation();
  check_steerable(simulation);
  notices_.tell_of_skipped(simulation.workload());

  classic::EnsembleBuilder(simulation.workload(), ensemble_)
      .add_member({.backfills = simulation.scenario().policy == "easy"});
  Member member = ensemble_.members.front();
  if (jobs > 0 && jobs < member.jobs) member.jobs = static_cast<std::uint32_t>(jobs);
  ensemble_.members.assign(members, member);
  moves_.resize(members);
  steered_ = make_steered_ensemble(execution, ensemble_);
}

std::vector<double> Episodes::move(std::span<const std::int64_t> choices,
                                   std::span<const std::int64_t> firsts) {
  const std::size_t members = moves_.size();
  if (choices.size() != members || firsts.size() != members)
    throw InputError(fmt::format("expected {} actions, and got {}", members, choices.size()));
  for (const std::int64_t choice : choices) {
    if (choice < 0 || choice >= kShownJobs)
      throw InputError(fmt::format("an action is {}; expected 0 to {}", choice, kShownJobs - 1));
  }
  std::span<const Decision> decisions = steered_->decisions();
  for (std::size_t i = 0; i < members; ++i) {
    const std::int64_t shown = std::min(decisions[i].waiting, kShownJobs);
    const std::int64_t choice = choices[i] < shown ? choices[i] : 0;
    // An episode that needs no choice is over as it begins, and is played again for its figures.
    const bool restarts = firsts[i] >= 0 || shown == 0;
    moves_[i].choice = restarts ? Move::kRestart : static_cast<std::uint32_t>(choice);
    if (firsts[i] >= 0) moves_[i].first = id_at<JobId>(firsts[i]);
  }
  steered_->advance(moves_);

  decisions = steered_->decisions();
  std::vector<double> rows(kRows * members);
  for (std::size_t i = 0; i < members; ++i) {
    const auto set = [&](Row row, auto value) {
      rows[row * members + i] = static_cast<double>(value);
    };
    const auto& [now, waiting, free_nodes, figures] = decisions[i];
    set(kFirst, index(moves_[i].first));
    set(kNow, epoch_seconds(waiting > 0 ? now : figures.last_end));
    set(kWaiting, waiting);
    set(kFreeNodes, waiting > 0 ? free_nodes : ensemble_.members[i].nodes);
    if (waiting > 0) continue;
    const double measured = std::max(figures.measured_jobs, 1U);
    const double span_s =
        in_seconds(figures.last_end - ensemble_.jobs[index(moves_[i].first)].arrival);
    set(kWait, in_seconds(figures.total_wait) / measured);
    set(kSlowdown, figures.total_slowdown / measured);
    set(kUtilization,
        static_cast<double>(figures.node_seconds) / (span_s * ensemble_.members[i].nodes));
  }
  return rows;
}

}  // namespace fairwarp::python
