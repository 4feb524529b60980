#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "apps/cli/results/comparison.hpp"
#include "apps/cli/results/differences.hpp"
#include "apps/cli/results/report/page.hpp"

namespace fairwarp::report {
namespace {

/// As many as there are colours, and the baseline.
constexpr std::size_t kMostDrawnVariants = 9;
constexpr std::size_t kMostVariantBars = 60;
constexpr std::size_t kMostListedVariants = 2000;
constexpr std::size_t kMostComparedGroups = 15;

std::span<const Variant> first_of(std::span<const Variant> variants, std::size_t most) {
  return variants.first(std::min(variants.size(), most));
}

std::string first_note(std::span<const Variant> variants, std::size_t most) {
  return variants.size() > most ? fmt::format("The first {} of {} runs. ", most, variants.size())
                                : "";
}

Cell outcome_cell(const Outcome& outcome, const Criterion& criterion) {
  Cell cell{outcome_text(outcome, criterion.unit)};
  if (std::isnan(outcome.change) || outcome.change == 0) return cell;
  if (outcome.is_noise.value_or(false)) {
    cell.tone = Cell::Tone::kNoise;
  } else if (criterion.better != Criterion::Better::kNeither) {
    const bool is_better = (outcome.change < 0) == (criterion.better == Criterion::Better::kLower);
    cell.tone = is_better ? Cell::Tone::kBetter : Cell::Tone::kWorse;
  }
  return cell;
}

/// Takes a table with a column for each variant, and turns it if they are many.
Card variant_table(std::string title, std::string note, std::vector<std::vector<Cell>> rows) {
  Card card{.title = std::move(title), .note = std::move(note), .is_wide = true};
  if (rows.front().size() <= 1 + kMostVariantsAcross) {
    card.rows = std::move(rows);
    return card;
  }
  card.rows.resize(rows.front().size());
  for (std::vector<Cell>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) card.rows[i].push_back(std::move(row[i]));
  }
  return card;
}

std::vector<Cell> label_row(std::span<const Variant> variants) {
  std::vector<Cell> row(1);
  for (const Variant& variant : variants) row.push_back({variant.label});
  return row;
}

Section overall_section(std::span<const Variant> variants) {
  const auto listed = first_of(variants, kMostListedVariants);
  std::vector<std::vector<Cell>> rows{label_row(listed)};
  for (const Compared& figure : telling_figures(listed)) {
    rows.push_back({{std::string(figure.criterion.title)}});
    for (const Outcome& each : figure.outcomes)
      rows.back().push_back(outcome_cell(each, figure.criterion));
  }
  Section section{"Overall"};
  section.cards.push_back(variant_table(
      "What changed", first_note(variants, kMostListedVariants) + noise_note(variants),
      std::move(rows)));

  const auto drawn = first_of(variants, kMostVariantBars);
  for (const Criterion& criterion : {kMeanWait, kP95Wait, kSlowdown, kUtilization}) {
    const Compared figure = compare_overall(drawn, criterion);
    if (says_nothing(figure)) continue;
    Card card{.kind = Card::Kind::kBars,
              .title = std::string(criterion.title),
              .note = first_note(variants, kMostVariantBars),
              .value_axis = {"", criterion.unit},
              .series = {{std::string(criterion.title)}}};
    for (const Variant& variant : drawn) card.labels.push_back(variant.label);
    for (const Outcome& outcome : figure.outcomes) {
      card.series.front().values.push_back(outcome.mean);
      card.series.front().margins.push_back(outcome.margin);
    }
    section.cards.push_back(std::move(card));
  }
  return section;
}

Section groups_section(std::span<const Variant> variants) {
  const auto drawn = first_of(variants, kMostDrawnVariants);
  Section section{"Who gains and who loses"};
  for (const Grouping& grouping : kGroupings) {
    std::vector<Compared> groups = compare_groups(drawn, grouping, kMeanWait);
    if (groups.size() < 2) continue;
    Card card{.kind = Card::Kind::kBars,
              .title = fmt::format("Mean wait by {}", grouping.noun),
              .note = first_note(variants, kMostDrawnVariants),
              .value_axis = {"", Unit::kSeconds}};
    if (groups.size() > kMostComparedGroups) {
      card.note += fmt::format("The {} of {} whose jobs gain or lose most in all.",
                               kMostComparedGroups, groups.size());
    }
    keep_most_changed(groups, kMostComparedGroups);
    for (const Variant& variant : drawn) card.series.push_back({variant.label});
    card.series.front().is_reference = true;
    card.rows = {label_row(drawn)};
    for (const Compared& group : groups) {
      card.labels.push_back(group.group);
      card.rows.push_back({{group.group}});
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        card.series[i].values.push_back(group.outcomes[i].mean);
        card.series[i].margins.push_back(group.outcomes[i].margin);
        card.rows.back().push_back(outcome_cell(group.outcomes[i], kMeanWait));
      }
    }
    section.cards.push_back(std::move(card));
  }
  return section;
}

Section timelines_section(std::span<const Variant> variants) {
  const std::string note = first_note(variants, kMostDrawnVariants) +
                           (variants.front().repeats.size() > 1 ? "The first repeat of each." : "");
  Card use = time_card("Utilization", Unit::kShare, note);
  Card queue = time_card("Queue length", Unit::kNumber, note);
  for (const Variant& variant : first_of(variants, kMostDrawnVariants)) {
    const std::vector<TimelineRow>& timeline = variant.repeats.front().timeline;
    use.series.push_back(timeline_series(variant.label, timeline, &TimelineRow::utilization));
    queue.series.push_back(timeline_series(variant.label, timeline, &TimelineRow::queue_length));
  }
  use.series.front().is_reference = queue.series.front().is_reference = true;
  Section section{"The machine over time"};
  if (!use.series.front().values.empty()) section.cards = {std::move(use), std::move(queue)};
  return section;
}

/// The conditions on which the variants do not all agree.
Section differing_conditions(std::span<const Variant> all) {
  const auto variants = first_of(all, kMostVariantBars);
  std::map<std::string, std::vector<Cell>> by_key;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    for (const auto& [key, value] : variants[i].repeats.front().conditions) {
      by_key.try_emplace(key, variants.size(), Cell{"-"}).first->second[i].text = value;
    }
  }
  std::vector<std::vector<Cell>> rows{label_row(variants)};
  for (auto& [key, cells] : by_key) {
    if (std::ranges::adjacent_find(cells, std::not_equal_to{}, &Cell::text) == cells.end())
      continue;
    cells.insert(cells.begin(), {key});
    rows.push_back(std::move(cells));
  }
  Section section{"What was run", {}, true};
  if (rows.size() > 1) {
    section.cards.push_back(
        variant_table("Settings that differ", first_note(all, kMostVariantBars), std::move(rows)));
  }
  return section;
}

Alert other_workloads(std::span<const Variant> variants) {
  const std::string& digest = variants.front().repeats.front().workload_digest;
  const auto others = std::ranges::count_if(variants, [&](const Variant& each) {
    return each.repeats.front().workload_digest != digest;
  });
  Alert alert{"The workloads differ"};
  if (others > 0) {
    alert.lines.push_back("In " + counted(others, "run") +
                          " the jobs, or their times or sizes, are not those of the baseline.");
  }
  return alert;
}

}  // namespace
}  // namespace fairwarp::report

namespace fairwarp {

std::string comparison_report(std::span<const Variant> variants) {
  const RunResult& baseline = variants.front().repeats.front();
  return report::html_of(
      {.title = "Comparison of " + counted(variants.size(), "run"),
       .subtitle = fmt::format(
           "The baseline is {}, with {}{}", variants.front().label, counted(baseline.jobs, "job"),
           baseline.has_few_figures ? ". Only four figures of each run were kept" : ""),
       .time_zone = baseline.time_zone,
       .begin = baseline.figures.span.begin,
       .alerts = {report::other_workloads(variants)},
       .sections = {report::overall_section(variants), report::groups_section(variants),
                    report::timelines_section(variants), report::differing_conditions(variants)}});
}

}  // namespace fairwarp
