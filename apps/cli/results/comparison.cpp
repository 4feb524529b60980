#include "apps/cli/results/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/cli/output/topics.hpp"
#include "apps/cli/results/differences.hpp"
#include "apps/cli/results/variant_names.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostGroupLines = 12;

Table::Cell stored_cell(double figure, Unit unit) {
  if (std::isnan(figure)) return {};
  if (unit == Unit::kSeconds) return std::int64_t{std::llround(figure)};
  return figure;
}

void add_figure_rows(std::span<const Variant> variants, std::string_view by,
                     std::span<const Compared> figures, Table& table) {
  for (const Compared& figure : figures) {
    const Unit unit = figure.criterion.unit;
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const Outcome& outcome = figure.outcomes[i];
      table.rows.push_back(
          {variants[i].label, std::string(by), figure.group, std::string(figure.criterion.key),
           stored_cell(outcome.mean, unit), stored_cell(outcome.margin, unit),
           stored_cell(outcome.change, unit), stored_cell(outcome.relative_change, Unit::kShare),
           outcome.is_noise ? Table::Cell{std::int64_t{*outcome.is_noise}} : Table::Cell{}});
    }
  }
}

Table every_figure(std::span<const Variant> variants) {
  Table table{{"run", "by", "group", "measure", "value", "margin", "change", "relative_change",
               "within_noise"}};
  const bool has_few = variants.front().repeats.front().has_few_figures;
  add_figure_rows(variants, "all", has_few ? telling_figures(variants) : compare_overall(variants),
                  table);
  for (const Grouping& grouping : kGroupings) {
    for (const Criterion& criterion : {kMeanWait, kP95Wait, kSlowdown, kStuck}) {
      add_figure_rows(variants, grouping.key, compare_groups(variants, grouping, criterion), table);
    }
  }
  return table;
}

/// So that a figure fits beside it.
std::string cut_short(std::string_view name) {
  constexpr std::size_t kLongest = 40;
  return printable(name.substr(0, kLongest)) + (name.size() > kLongest ? "..." : "");
}

/// A column for each variant.
std::string side_by_side(std::span<const Variant> variants, const VariantNames& names) {
  Table table{{""}};
  table.columns.insert(table.columns.end(), names.names.begin(), names.names.end());
  const auto add = [&](const std::string& name, const Compared& figure) {
    Table::Row& row = table.rows.emplace_back(1, cut_short(name));
    for (const Outcome& each : figure.outcomes)
      row.emplace_back(outcome_text(each, figure.criterion.unit));
  };
  const auto add_heading = [&](const std::string& heading) {
    table.rows.emplace_back(table.columns.size()).front() = heading;
  };

  for (const Compared& figure : telling_figures(variants)) {
    add(std::string(figure.criterion.title), figure);
  }
  for (const Grouping& grouping : kGroupings) {
    std::vector<Compared> groups = compare_groups(variants, grouping, kMeanWait);
    const std::size_t count = groups.size();
    if (count < (grouping.key == kByGroupOption.key ? 1 : 2)) continue;
    keep_most_changed(groups, kMostGroupLines);
    add_heading("");
    add_heading(fmt::format("Mean wait by {}", grouping.noun));
    for (const Compared& group : groups) add("  " + group.group, group);
    if (count > groups.size()) add_heading(fmt::format("  {} changed less", count - groups.size()));
  }
  return render_to_fit(table);
}

/// The group whose jobs gain most in all, or with `sign` 1 lose most, beyond noise.
std::string most_moved(std::span<const Compared> groups, std::size_t variant, double sign) {
  std::string name = "-";
  double most = 0;
  for (const Compared& group : groups) {
    const Outcome& outcome = group.outcomes[variant];
    const double moved = sign * outcome.change * static_cast<double>(group.runs);
    if (moved > most && !outcome.is_noise.value_or(false)) {
      most = moved;
      name = cut_short(group.group);
    }
  }
  return name;
}

/// A row for each variant.
std::string one_below_another(std::span<const Variant> variants, const VariantNames& names) {
  Table table{{"Run"}};
  for (const std::string& name : names.names) table.rows.emplace_back(1, name);
  const auto add = [&](std::string title, const Compared& figure) {
    if (says_nothing(figure)) return;
    table.columns.push_back(std::move(title));
    for (std::size_t i = 0; i < variants.size(); ++i) {
      table.rows[i].emplace_back(outcome_text(figure.outcomes[i], figure.criterion.unit));
    }
  };
  for (const Criterion& criterion :
       {kMeanWait, kEnergyUsed, kUtilization, kP95Wait, kSlowdown, kStuck}) {
    add(std::string(criterion.title), compare_overall(variants, criterion));
  }
  for (const Compared& group : compare_groups(variants, kByGroupOption, kMeanWait))
    add("Mean wait of " + cut_short(group.group), group);
  if (variants.front().repeats.front().has_few_figures) return render_to_fit(table);
  Table moved{{"Run", "Size gaining most", "losing most", "Account gaining most", "losing most"}};
  const std::vector<Compared> sizes = compare_groups(variants, kBySize, kMeanWait);
  const std::vector<Compared> accounts = compare_groups(variants, kByAccount, kMeanWait);
  for (std::size_t i = 1; i < variants.size(); ++i) {
    moved.rows.push_back({names.names[i], most_moved(sizes, i, -1), most_moved(sizes, i, 1),
                          most_moved(accounts, i, -1), most_moved(accounts, i, 1)});
  }
  std::erase_if(moved.rows, [](const Table::Row& row) {
    return std::count(row.begin() + 1, row.end(), Table::Cell("-")) == std::ssize(row) - 1;
  });
  return render_to_fit(table) + (moved.rows.empty() ? "" : '\n' + render_to_fit(moved));
}

std::string notes_on(std::span<const Variant> variants, const VariantNames& names) {
  Topics notes;
  if (!names.keys.empty()) notes.add("Names", "are the values of " + names.keys);
  for (const auto& [name, label] : names.legend) notes.add(name, label);
  for (const auto& [name, machine] : machine_differences(variants, names))
    notes.add("Machines", fmt::format("{}: {}", name, machine));
  if (const std::string note = fewer_jobs_note(variants, names); !note.empty())
    notes.add("Caution", note);
  const std::string text = notes.render(TableFormat::kText);
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string render_comparison(std::span<const Variant> variants, TableFormat format) {
  if (format != TableFormat::kText) return render(every_figure(variants), format);
  const bool fits_across = variants.size() <= kMostVariantsAcross;
  const VariantNames names(variants);
  return (fits_across ? side_by_side(variants, names) : one_below_another(variants, names)) + '\n' +
         notes_on(variants, names) + noise_note(variants) + '\n';
}

}  // namespace fairwarp
