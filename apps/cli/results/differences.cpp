#include "apps/cli/results/differences.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "apps/cli/results/figure_keys.hpp"

namespace fairwarp {
namespace {

constexpr Criterion kEligibleWait{"mean_eligible_wait_s", "Mean wait once eligible",
                                  Unit::kSeconds};

/// The two-sided 95% point of Student's t, from a table and then to within 0.2%.
double student_t(double degrees_of_freedom) {
  constexpr std::array kTable{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  // Rounding down errs towards a wider interval.
  const double degrees = std::max(1.0, std::floor(degrees_of_freedom + 1e-9));
  if (degrees <= kTable.size()) return kTable[static_cast<std::size_t>(degrees) - 1];
  return 1.960 + 2.372 / degrees + 2.823 / (degrees * degrees);
}

struct RepeatedValue {
  explicit RepeatedValue(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) return;
    count = static_cast<double>(values.size());
    // Counted from the first, so that equal values have exactly that mean.
    double offsets = 0;
    for (const double value : values) offsets += value - values.front();
    mean = values.front() + offsets / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    mean_variance = ratio(squares, count - 1) / count;
  }

  double count = 0;
  double mean = kNoFigure;
  double mean_variance = kNoFigure;
};

std::optional<bool> is_within_noise(const RepeatedValue& a, const RepeatedValue& b) {
  const double variance = a.mean_variance + b.mean_variance;
  if (std::isnan(variance)) return std::nullopt;
  if (variance == 0) return a.mean == b.mean;
  const auto weight = [](const RepeatedValue& each) {
    return each.mean_variance * each.mean_variance / (each.count - 1);
  };
  const double degrees = variance * variance / (weight(a) + weight(b));
  return std::abs(a.mean - b.mean) <= student_t(degrees) * std::sqrt(variance);
}

/// As when a captured queue is run forward, which has no arrivals to jitter.
bool repeats_one_run(const Variant& variant) {
  const RunResult& first = variant.repeats.front();
  return std::ranges::all_of(variant.repeats, [&](const RunResult& each) {
    return each.workload_digest == first.workload_digest &&
           each.figures.all.wait.mean_s == first.figures.all.wait.mean_s;
  });
}

/// A visitor that copies out one criterion.
auto finder(const Criterion& criterion, double& found) {
  return [&criterion, &found](std::string_view key, auto figure) {
    if (key == criterion.key) found = static_cast<double>(figure);
  };
}

}  // namespace

std::optional<double> figure_of(const RunResult& result, std::string_view key,
                                std::string_view chosen) {
  std::optional<double> found;
  const auto find = [&](std::string_view each, auto figure) {
    if (each == key) found = static_cast<double>(figure);
  };
  const Figures& figures = result.figures;
  if (!chosen.empty()) {
    const auto group = std::ranges::find(figures.chosen, chosen, &GroupFigures::name);
    const GroupFigures none;
    visit_group(group == figures.chosen.end() ? none : *group, find);
    return found;
  }
  visit_overall(figures, find);
  visit_energy(figures.energy, find);
  find("makespan_s", (figures.span.end - figures.span.begin).count());
  return found;
}

std::vector<Outcome> outcomes_of(std::span<const std::vector<double>> values) {
  const RepeatedValue baseline(values.front());
  std::vector<Outcome> outcomes;
  for (const std::vector<double>& repeats : values) {
    const RepeatedValue value(repeats);
    Outcome outcome{value.mean, student_t(value.count - 1) * std::sqrt(value.mean_variance)};
    if (!outcomes.empty()) {
      outcome.change = value.mean - baseline.mean;
      outcome.relative_change = ratio(outcome.change, baseline.mean);
      outcome.is_noise = is_within_noise(value, baseline);
    }
    outcomes.push_back(outcome);
  }
  return outcomes;
}

Compared compare_overall(std::span<const Variant> variants, const Criterion& criterion) {
  std::vector<std::vector<double>> values;
  for (const Variant& variant : variants) {
    std::vector<double>& repeats = values.emplace_back();
    for (const RunResult& result : variant.repeats) {
      repeats.push_back(figure_of(result, criterion.key).value_or(kNoFigure));
    }
  }
  return {"", criterion, outcomes_of(values), variants.front().repeats.front().figures.all.runs};
}

std::vector<Compared> compare_overall(std::span<const Variant> variants) {
  using Better = Criterion::Better;
  constexpr std::array kCriteria{
      kMeanWait,
      Criterion{"median_wait_s", "Median wait", Unit::kSeconds},
      kP95Wait,
      Criterion{"max_wait_s", "Longest wait", Unit::kSeconds},
      kEligibleWait,
      kSlowdown,
      kUtilization,
      Criterion{"gpu_utilization", "GPU utilization", Unit::kShare, Better::kHigher},
      Criterion{"mean_queue_length", "Queue length", Unit::kNumber},
      Criterion{"backfilled_share", "Backfilled", Unit::kShare, Better::kNeither},
      Criterion{"requeues", "Requeues", Unit::kNumber},
      kStuck};
  std::vector<Compared> all;
  all.reserve(kCriteria.size());
  for (const Criterion& criterion : kCriteria) all.push_back(compare_overall(variants, criterion));
  for (const Criterion& criterion :
       {kEnergyUsed, Criterion{"peak_power_kw", "Peak power, kW", Unit::kNumber},
        Criterion{"energy_cost", "Cost of energy", Unit::kNumber},
        Criterion{"carbon_kg", "CO2, kg", Unit::kNumber},
        Criterion{"node_resumes", "Nodes woken", Unit::kNumber}}) {
    if (Compared figure = compare_overall(variants, criterion); !says_nothing(figure))
      all.push_back(std::move(figure));
  }
  return all;
}

bool says_nothing(const Compared& compared) {
  const bool is_count = compared.criterion.unit == Unit::kNumber;
  return std::ranges::all_of(compared.outcomes, [is_count](const Outcome& outcome) {
    return std::isnan(outcome.mean) || (is_count && outcome.mean == 0);
  });
}

std::vector<Compared> telling_figures(std::span<const Variant> variants) {
  const bool has_holds = std::ranges::any_of(variants, [](const Variant& variant) {
    return variant.repeats.front().figures.has_late_eligibility();
  });
  std::vector<Compared> figures = compare_overall(variants);
  std::erase_if(figures, [has_holds](const Compared& figure) {
    return says_nothing(figure) || (figure.criterion.key == kEligibleWait.key && !has_holds);
  });
  return figures;
}

std::vector<Compared> compare_groups(std::span<const Variant> variants, const Grouping& grouping,
                                     const Criterion& criterion) {
  std::vector<Compared> groups;
  std::vector<std::vector<std::vector<double>>> values;
  absl::flat_hash_map<std::string, std::size_t> positions;
  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    for (const RunResult& result : variants[variant].repeats) {
      for (const GroupFigures& group : result.figures.*grouping.groups) {
        const auto [position, is_new] = positions.try_emplace(group.name, groups.size());
        if (is_new) {
          groups.push_back({group.name, criterion, {}, group.runs});
          values.emplace_back(variants.size());
        }
        visit_account(group, finder(criterion, values[position->second][variant].emplace_back()));
      }
    }
  }
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].outcomes = outcomes_of(values[i]);
  return groups;
}

void keep_most_changed(std::vector<Compared>& groups, std::size_t most) {
  if (groups.size() <= most) return;
  std::ranges::stable_sort(groups, std::greater{}, [](const Compared& group) {
    double largest = 0;
    for (const Outcome& each : group.outcomes) largest = std::fmax(largest, std::abs(each.change));
    return largest * static_cast<double>(group.runs);
  });
  groups.resize(most);
}

std::string change_text(const Outcome& outcome, Unit unit) {
  if (std::isnan(outcome.change)) return {};
  if (outcome.change == 0) return "same";
  const char* const noise = outcome.is_noise.value_or(false) ? "~" : "";
  if (unit == Unit::kShare) return fmt::format("{}{:+.1f} pt", noise, 100 * outcome.change);
  if (std::isnan(outcome.relative_change)) return fmt::format("{}from 0", noise);
  const double percent = 100 * outcome.relative_change;
  return fmt::format("{}{:+.{}f}%", noise, percent, std::abs(percent) < 10 ? 1 : 0);
}

std::string outcome_text(const Outcome& outcome, Unit unit) {
  std::string text = readable(outcome.mean, unit);
  if (!std::isnan(outcome.margin)) text += " ±" + readable(outcome.margin, unit);
  const std::string change = change_text(outcome, unit);
  return change.empty() ? text : fmt::format("{} ({})", text, change);
}

std::string noise_note(std::span<const Variant> variants) {
  if (std::ranges::none_of(variants, [](const Variant& each) { return each.repeats.size() > 1; })) {
    return "Schedules are chaotic, so a small change may be noise: `sweep --repeat` tells.";
  }
  return std::ranges::all_of(variants, repeats_one_run)
             ? "The repeats moved no arrival and are all alike, so they say nothing about noise."
             : "Figures are means over repeats, ± a 95% interval. ~ marks a change within noise.";
}

}  // namespace fairwarp
