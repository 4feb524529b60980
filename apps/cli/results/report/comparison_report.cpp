#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>

#include "apps/cli/results/comparison.hpp"
#include "apps/cli/results/report/curves.hpp"
#include "apps/cli/results/variant_names.hpp"

namespace fairwarp::report {
namespace {

constexpr std::size_t kMostVariantBars = 20;
constexpr std::size_t kMostListedVariants = 2000;
constexpr std::size_t kMostGroupedVariants = 200;
constexpr std::size_t kMostComparedGroups = 15;
constexpr std::size_t kMostGroupColumns = 8;

/// Only a change that repeats have told from noise gets a colour.
Cell::Tone tone_of(const Outcome& outcome, const Criterion& criterion) {
  if (!outcome.is_noise || outcome.change == 0) return Cell::Tone::kPlain;
  if (*outcome.is_noise) return Cell::Tone::kNoise;
  if (criterion.better == Criterion::Better::kNeither) return Cell::Tone::kPlain;
  const bool is_better = (outcome.change < 0) == (criterion.better == Criterion::Better::kLower);
  return is_better ? Cell::Tone::kBetter : Cell::Tone::kWorse;
}

Cell outcome_cell(const Outcome& outcome, const Criterion& criterion) {
  return {outcome_text(outcome, criterion.unit), tone_of(outcome, criterion)};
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

class ComparisonPage {
 public:
  explicit ComparisonPage(std::span<const Variant> variants)
      : variants_(variants),
        names_(variants),
        is_few_(variants.size() <= kMostVariantsAcross),
        by_wait_(variants.size() - 1) {
    for (const Criterion& criterion : {kMeanWait, kUtilization, kP95Wait, kSlowdown, kEnergyUsed}) {
      if (Compared figure = compare_overall(variants, criterion); !says_nothing(figure))
        figures_.push_back(std::move(figure));
    }
    std::ranges::move(compare_groups(variants, kByGroupOption, kMeanWait),
                      std::back_inserter(figures_));
    const Compared wait = compare_overall(variants, kMeanWait);
    std::iota(by_wait_.begin(), by_wait_.end(), 1);
    std::ranges::stable_sort(
        by_wait_, {}, [&](std::size_t i) { return std::fmin(wait.outcomes[i].mean, HUGE_VAL); });
  }

  Page page() const {
    const RunResult& baseline = variants_.front().repeats.front();
    Section charts{"The figures", curve_cards(variants_, figures_)};
    if (charts.cards.empty()) charts.cards = bar_cards();
    add_energy_card(charts);
    return {.title = "Comparison of " + counted(variants_.size(), "run"),
            .subtitle = fmt::format(
                "{}, with {}{}",
                names_.names.front() == "baseline"
                    ? "The baseline has none of the changes that are compared"
                    : "The baseline is " + variants_.front().label,
                counted(baseline.jobs, "job"),
                baseline.has_few_figures ? ". Only four figures of each run were kept" : ""),
            .time_zone = baseline.time_zone,
            .begin = baseline.figures.span.begin,
            .alerts = {other_machines(), other_workloads()},
            .sections = {overall_section(), std::move(charts), groups_section(),
                         timelines_section(), differing_conditions()}};
  }

 private:
  std::span<const Variant> first(std::size_t most) const {
    return variants_.first(std::min(variants_.size(), most));
  }

  std::string first_note(std::size_t most) const {
    return variants_.size() > most
               ? fmt::format("The first {} of {} runs. ", most, variants_.size())
               : "";
  }

  std::vector<Cell> name_row(std::size_t most) const {
    std::vector<Cell> row{{names_.keys}};
    for (std::size_t i = 0; i < first(most).size(); ++i) row.push_back({names_.names[i]});
    return row;
  }

  /// The baseline, and then all others, or else those of the least mean waits and that of the most.
  std::vector<std::size_t> drawn(std::size_t most) const {
    std::vector<std::size_t> chosen(std::min(most, variants_.size()));
    std::iota(chosen.begin(), chosen.end(), 0);
    if (variants_.size() <= most) return chosen;
    std::copy_n(by_wait_.begin(), most - 2, chosen.begin() + 1);
    chosen.back() = by_wait_.back();
    return chosen;
  }

  std::string drawn_note(std::size_t most) const {
    std::string note = names_.keys.empty() ? "" : "Runs are named by " + names_.keys + ". ";
    if (variants_.size() <= most) return note;
    return note +
           fmt::format(
               "Of {} runs, the baseline, those of the least mean wait, and that of the most. ",
               variants_.size());
  }

  Section overall_section() const {
    std::vector<std::vector<Cell>> rows{name_row(kMostListedVariants)};
    for (const Compared& figure : telling_figures(first(kMostListedVariants))) {
      // As columns, all of them would not fit.
      const auto is_same = [&](const Compared& main) {
        return main.criterion.key == figure.criterion.key;
      };
      if (!is_few_ && figure.criterion.key != kStuck.key && std::ranges::none_of(figures_, is_same))
        continue;
      rows.push_back({{std::string(figure.criterion.title)}});
      for (const Outcome& each : figure.outcomes)
        rows.back().push_back(outcome_cell(each, figure.criterion));
    }
    Section section{"Overall"};
    if (!names_.legend.empty()) {
      Card legend{.title = "The runs", .rows = {{{"Run"}, {"Is"}}}, .is_wide = true};
      for (std::size_t i = 0; i < std::min(names_.legend.size(), kMostListedVariants); ++i) {
        legend.rows.push_back({{names_.legend[i].key}, {names_.legend[i].value}});
      }
      section.cards.push_back(std::move(legend));
    }
    section.cards.push_back(variant_table(
        "What changed", first_note(kMostListedVariants) + noise_note(variants_), std::move(rows)));
    return section;
  }

  std::vector<Card> bar_cards() const {
    std::vector<Card> cards;
    for (const Compared& figure : figures_) {
      const std::string title(figure.criterion.title);
      Card& card = cards.emplace_back(
          Card{.kind = Card::Kind::kBars,
               .title = figure.group.empty() ? title : title + " of " + figure.group,
               .note = drawn_note(kMostVariantBars),
               .value_axis = {"", figure.criterion.unit},
               .series = {{title}}});
      for (const std::size_t i : drawn(kMostVariantBars)) {
        card.labels.push_back(names_.names[i]);
        card.series.front().values.push_back(figure.outcomes[i].mean);
        card.series.front().margins.push_back(figure.outcomes[i].margin);
      }
    }
    return cards;
  }

  void add_energy_card(Section& section) const {
    const Compared energy = compare_overall(first(kMostListedVariants), kEnergyUsed);
    const Compared wait = compare_overall(first(kMostListedVariants), kMeanWait);
    if (says_nothing(energy) || says_nothing(wait)) return;
    Card card{.kind = Card::Kind::kScatter,
              .title = "Energy against waits",
              .note = first_note(kMostListedVariants) +
                      "A point for each run. Lower and further left is better.",
              .position_axis = {"Mean wait", Unit::kSeconds},
              .value_axis = {"Energy, kWh"},
              .series = {{.name = names_.names.front(), .is_reference = true}, {"The others"}}};
    for (std::size_t i = 0; i < energy.outcomes.size(); ++i) {
      Series& series = card.series[i == 0 ? 0 : 1];
      series.positions.push_back(wait.outcomes[i].mean);
      series.values.push_back(energy.outcomes[i].mean);
      card.labels.push_back(names_.names[i]);
    }
    section.cards.push_back(std::move(card));
  }

  Card group_bars(std::span<const Compared> groups) const {
    Card card{.kind = Card::Kind::kBars,
              .value_axis = {"", Unit::kSeconds},
              .rows = {name_row(kMostVariantsAcross)}};
    for (const std::string& name : names_.names) card.series.push_back({name});
    card.series.front().is_reference = true;
    for (const Compared& group : groups) {
      card.labels.push_back(group.group);
      card.rows.push_back({{group.group}});
      for (std::size_t i = 0; i < variants_.size(); ++i) {
        card.series[i].values.push_back(group.outcomes[i].mean);
        card.series[i].margins.push_back(group.outcomes[i].margin);
        card.rows.back().push_back(outcome_cell(group.outcomes[i], kMeanWait));
      }
    }
    return card;
  }

  /// The baseline's waits, and each other run's changes.
  Card group_table(std::span<const Compared> groups) const {
    std::vector<std::vector<Cell>> rows{name_row(kMostGroupedVariants)};
    for (const Compared& group : groups) {
      rows.push_back({{group.group}, {readable(group.outcomes.front().mean, Unit::kSeconds)}});
      for (const Outcome& each : std::span(group.outcomes).subspan(1)) {
        rows.back().push_back({change_text(each, Unit::kSeconds), tone_of(each, kMeanWait)});
      }
    }
    Card card = variant_table("", first_note(kMostGroupedVariants), std::move(rows));
    card.is_wide = groups.size() > kMostGroupColumns / 2;
    return card;
  }

  Section groups_section() const {
    Section section{"Who gains and who loses"};
    for (const Grouping& grouping : kGroupings) {
      std::vector<Compared> groups =
          compare_groups(first(kMostGroupedVariants), grouping, kMeanWait);
      const std::size_t count = groups.size();
      if (count < 2) continue;
      keep_most_changed(groups, is_few_ ? kMostComparedGroups : kMostGroupColumns);
      Card& card = section.cards.emplace_back(is_few_ ? group_bars(groups) : group_table(groups));
      card.title = fmt::format("Mean wait by {}", grouping.noun);
      if (count > groups.size())
        card.note +=
            fmt::format("The {} of {} whose jobs gain or lose most in all.", groups.size(), count);
    }
    return section;
  }

  Section timelines_section() const {
    const std::size_t most = is_few_ ? kMostVariantsAcross : 3;
    const std::string note =
        drawn_note(most) +
        (variants_.front().repeats.size() > 1 ? "The first repeat of each." : "");
    Card use = time_card("Utilization", Unit::kShare, note);
    Card queue = time_card("Queue length", Unit::kNumber, note);
    for (const std::size_t i : drawn(most)) {
      const std::vector<TimelineRow>& timeline = variants_[i].repeats.front().timeline;
      use.series.push_back(timeline_series(names_.names[i], timeline, &TimelineRow::utilization));
      queue.series.push_back(
          timeline_series(names_.names[i], timeline, &TimelineRow::queue_length));
    }
    use.series.front().is_reference = queue.series.front().is_reference = true;
    Section section{"The machine over time"};
    if (!use.series.front().values.empty()) section.cards = {std::move(use), std::move(queue)};
    return section;
  }

  /// The conditions on which the variants do not all agree.
  Section differing_conditions() const {
    const auto variants = first(kMostGroupedVariants);
    std::map<std::string, std::vector<Cell>> by_key;
    for (std::size_t i = 0; i < variants.size(); ++i) {
      for (const auto& [key, value] : variants[i].repeats.front().conditions) {
        by_key.try_emplace(key, variants.size(), Cell{"-"}).first->second[i].text = value;
      }
    }
    std::vector<std::vector<Cell>> rows{name_row(kMostGroupedVariants)};
    for (auto& [key, cells] : by_key) {
      if (std::ranges::adjacent_find(cells, std::not_equal_to{}, &Cell::text) == cells.end())
        continue;
      cells.insert(cells.begin(), {key});
      rows.push_back(std::move(cells));
    }
    Section section{"What was run", {}, true};
    if (rows.size() > 1) {
      section.cards.push_back(
          variant_table("Settings that differ", first_note(kMostGroupedVariants), std::move(rows)));
    }
    return section;
  }

  Alert other_machines() const {
    Alert alert{"The machines differ"};
    for (const auto& [name, machine] : machine_differences(variants_, names_))
      alert.lines.push_back(fmt::format("{}: {}", name, machine));
    return alert;
  }

  Alert other_workloads() const {
    const std::string& digest = variants_.front().repeats.front().workload_digest;
    const auto others = std::ranges::count_if(variants_, [&](const Variant& each) {
      return each.repeats.front().workload_digest != digest;
    });
    Alert alert{"The workloads differ"};
    if (others > 0) {
      alert.lines.push_back("In " + counted(others, "run") +
                            " the jobs, or their times or sizes, are not those of the baseline.");
    }
    if (std::string note = fewer_jobs_note(variants_, names_); !note.empty())
      alert.lines.push_back(std::move(note));
    return alert;
  }

  std::span<const Variant> variants_;
  VariantNames names_;
  bool is_few_;
  /// Those that get charts.
  std::vector<Compared> figures_;
  /// All but the baseline, from the least mean wait on.
  std::vector<std::size_t> by_wait_;
};

}  // namespace
}  // namespace fairwarp::report

namespace fairwarp {

report::Page comparison_page(std::span<const Variant> variants) {
  return report::ComparisonPage(variants).page();
}

std::string comparison_report(std::span<const Variant> variants) {
  return html_of(comparison_page(variants));
}

}  // namespace fairwarp
