#include "apps/cli/tune/goal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "apps/cli/results/figure_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "scheduler/simulation/formula.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"
#include "scheduler/simulation/scenarios/rewrite_rule.hpp"

namespace fairwarp {
namespace {

constexpr auto kBoundVariables = std::to_array<std::string_view>({"today"});
/// For a figure that a run lacks.
constexpr double kWorstScore = 1e30;

[[noreturn]] void reject_figure(const TunedFigure& figure) {
  std::vector<std::string> keys;
  const auto list = [&](std::string_view key, auto /*value*/) { keys.emplace_back(key); };
  const Figures none;
  if (!figure.group.empty()) {
    visit_group(none.all, list);
    throw InputError(fmt::format("{} is no figure of some jobs; try one of {}", excerpt(figure.key),
                                 fmt::join(keys, ", ")));
  }
  visit_overall(none, list);
  visit_energy(none.energy, list);
  const std::vector<std::string_view> known(keys.begin(), keys.end());
  throw InputError(fmt::format("summary.json has no figure {}; try {}", excerpt(figure.key),
                               nearest_word(figure.key, known)));
}

/// Those in the conditions of a figure do not count.
std::size_t sign_in(std::string_view text) {
  const std::size_t sign = text.find_first_of("<>", text.rfind(']') + 1);
  if (sign != std::string_view::npos) return sign;
  throw InputError(
      fmt::format("--subject-to {}: expected FIGURE>=VALUE or FIGURE<=VALUE, in quotes, such as "
                  "'utilization>=today'",
                  excerpt(text)));
}

std::string formula_of_bound(std::string_view text, Unit unit) {
  if (lower_case(text).find("today") != std::string::npos) return std::string(text);
  if (text.ends_with('%'))
    return fmt::to_string(read_real(trimmed(text.substr(0, text.size() - 1))) / 100);
  if (unit == Unit::kSeconds && text.find_first_not_of("0123456789.") != std::string_view::npos) {
    return fmt::to_string(read_duration(text).count());
  }
  const double value = read_real(text);
  if (unit == Unit::kShare && value > 1)
    throw InputError(fmt::format("expected a part of 1, or {}%", text));
  return fmt::to_string(value);
}

double jobs_without_a_run(const Variant& variant, const Variant& today) {
  const auto jobs_of = [](const Variant& each) {
    return static_cast<double>(each.repeats.front().jobs);
  };
  return TunedFigure("stuck").mean(variant) + jobs_of(today) - jobs_of(variant);
}

}  // namespace

TunedFigure::TunedFigure(std::string_view text) {
  text = trimmed(text);
  const std::size_t bracket = text.find('[');
  key = lower_case(trimmed(text.substr(0, bracket)));
  if (bracket != std::string_view::npos) try {
      if (!text.ends_with(']'))
        throw InputError("expected conditions in brackets, as in mean_wait_s[time_limit<=1h]");
      group = trimmed(text.substr(bracket + 1, text.size() - bracket - 2));
      read_conditions(group, LocalTime("UTC"));
    } catch (const InputError& error) {
      throw InputError(excerpt(text) + ": " + error.message());
    }
  if (!figure_of(RunResult{}, key, group)) reject_figure(*this);
}

Unit TunedFigure::unit() const {
  if (key.ends_with("_s")) return Unit::kSeconds;
  return key.ends_with("utilization") || key.ends_with("_share") ? Unit::kShare : Unit::kNumber;
}

std::vector<double> TunedFigure::values(const Variant& variant) const {
  std::vector<double> all;
  all.reserve(variant.repeats.size());
  for (const RunResult& result : variant.repeats)
    all.push_back(figure_of(result, key, group).value_or(kNoFigure));
  return all;
}

double TunedFigure::mean(const Variant& variant) const {
  return outcomes_of(std::array{values(variant)}).front().mean;
}

Constraint::Constraint(std::string_view written)
    : text(trimmed(written)),
      figure(written.substr(0, sign_in(written))),
      is_floor(written[sign_in(written)] == '>') {
  written.remove_prefix(sign_in(written) + 1);
  try {
    formula =
        formula_of_bound(trimmed(written.substr(written.starts_with('=') ? 1 : 0)), figure.unit());
    bound(0);
  } catch (const InputError& error) {
    throw InputError(RunOption{"subject-to", excerpt(text)}, error.message());
  }
}

double Constraint::bound(double today) const {
  return Formula(formula, kBoundVariables).evaluate(std::array{today});
}

double Constraint::excess(double value, double today) const {
  const double limit = bound(today);
  return std::fmin((is_floor ? limit - value : value - limit) / (limit == 0 ? 1 : std::abs(limit)),
                   kWorstScore);
}

double Goal::Score::violation() const {
  double sum = 0;
  for (const double excess : excesses) sum += std::max(excess, 0.0);
  return sum;
}

bool Goal::Score::operator<(const Score& other) const {
  return std::pair(violation(), objective) < std::pair(other.violation(), other.objective);
}

Goal::Score Goal::score(const Variant& variant, const Variant& today) const {
  Score made{.objective = std::fmin((is_maximized ? -1 : 1) * figure.mean(variant), kWorstScore)};
  for (const Constraint& each : constraints)
    made.excesses.push_back(each.excess(each.figure.mean(variant), each.figure.mean(today)));
  made.excesses.push_back(jobs_without_a_run(variant, today) - jobs_without_a_run(today, today));
  return made;
}

void Goal::check_figures(const Variant& today) const {
  const auto check = [&](const TunedFigure& each) {
    if (!std::isnan(each.mean(today))) return;
    throw InputError(fmt::format("today's run has no {}: {}", printable(each.text()),
                                 each.group.empty()
                                     ? "it takes GPUs, figures of power or jobs that ran"
                                     : "no job that ran meets those conditions"));
  };
  check(figure);
  for (const Constraint& each : constraints) check(each.figure);
}

std::vector<std::string> Goal::groups() const {
  std::vector all{figure.group};
  for (const Constraint& each : constraints) all.push_back(each.figure.group);
  std::erase(all, "");
  return all;
}

}  // namespace fairwarp
