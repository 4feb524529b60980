#include "apps/cli/tune/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace fairwarp {
namespace {

constexpr std::size_t kMostLosers = 6;

std::vector<Outcome> tested_outcomes(const TunedFigure& figure, std::span<const Variant> tested) {
  return outcomes_of(std::array{figure.values(tested.front()), figure.values(tested.back())});
}

std::string from_and_to(std::span<const Outcome> outcomes, Unit unit) {
  return fmt::format("from {} to {}", outcome_text(outcomes.front(), unit),
                     outcome_text(outcomes.back(), unit));
}

std::vector<std::string> losers_in(std::span<const Variant> tested) {
  std::vector<std::pair<double, std::string>> losses;
  for (const Grouping& grouping : kGroupings) {
    const std::vector<Compared> groups = compare_groups(tested, grouping, kMeanWait);
    for (const Compared& group : groups) {
      const Outcome& outcome = group.outcomes.back();
      if (groups.size() < 2 || !(outcome.change > 0) || outcome.is_noise.value_or(true)) continue;
      losses.emplace_back(outcome.change * static_cast<double>(group.runs),
                          fmt::format("{} {}: {}", grouping.noun, group.group,
                                      from_and_to(group.outcomes, Unit::kSeconds)));
    }
  }
  std::ranges::sort(losses, std::greater{});
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(losses.size(), kMostLosers); ++i)
    lines.push_back(losses[i].second);
  if (losses.size() > lines.size())
    lines.push_back(fmt::format("and {} more groups", losses.size() - lines.size()));
  return lines;
}

}  // namespace

Verdict::Verdict(const Tuning& tuning)
    : goal(tested_outcomes(tuning.goal.figure, tuning.tested)), losers(losers_in(tuning.tested)) {
  const TunedFigure& figure = tuning.goal.figure;
  findings.push_back(fmt::format("{} goes {}", figure.text(), from_and_to(goal, figure.unit())));
  std::string broken;
  for (const Constraint& constraint : tuning.goal.constraints) {
    const std::vector<Outcome> outcomes = tested_outcomes(constraint.figure, tuning.tested);
    const Outcome& today = outcomes.front();
    const Outcome& winner = outcomes.back();
    // A bound that follows today's figure is as uncertain as that.
    const double noise = std::hypot(
        winner.margin, constraint.bound(today.mean + today.margin) - constraint.bound(today.mean));
    const bool holds = constraint.excess(winner.mean, today.mean) <= 0;
    const bool may_hold =
        constraint.excess(winner.mean + (constraint.is_floor ? noise : -noise), today.mean) <= 0;
    findings.push_back(fmt::format("{} {}: {}", constraint.text,
                                   holds      ? "holds"
                                   : may_hold ? "is missed, but within noise"
                                              : "is broken",
                                   from_and_to(outcomes, constraint.figure.unit())));
    if (!holds && !may_hold) broken = constraint.text;
  }

  const Outcome& winner = goal.back();
  if (tuning.goal.score(tuning.tested.back(), tuning.tested.front()).excesses.back() > 0) {
    advice = "Change nothing: the winner leaves more jobs without a run.";
  } else if (!broken.empty()) {
    advice = fmt::format("Change nothing: on the later jobs the winner breaks {}.", broken);
  } else if (winner.is_noise.value_or(true)) {
    advice = "Change nothing: on the later jobs the winner's gain is within noise.";
  } else if ((winner.change > 0) != tuning.goal.is_maximized) {
    advice = "Change nothing: on the later jobs the winner is worse than today's settings.";
  } else {
    advice = "Make the change: its gain holds on the later jobs, beyond noise.";
    recommends_change = true;
  }
}

}  // namespace fairwarp
