#include "apps/cli/results/comparison.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/cli/results/differences.hpp"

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

/// Table's text is aligned to the right, and names read better to the left.
std::string with_names_first(Table table) {
  std::size_t width = table.columns.front().size();
  for (const Table::Row& row : table.rows)
    width = std::max(width, std::get<std::string>(row[0]).size());
  table.columns.front() = fmt::format("{:<{}}", table.columns.front(), width);
  for (Table::Row& row : table.rows)
    row[0] = fmt::format("{:<{}}", std::get<std::string>(row[0]), width);
  std::string text;
  for (const auto line : absl::StrSplit(render(table, TableFormat::kText), '\n')) {
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  text.pop_back();
  return text;
}

/// A column for each variant.
std::string side_by_side(std::span<const Variant> variants) {
  Table table{{""}};
  for (const Variant& variant : variants) table.columns.push_back(printable(variant.label));
  const auto add = [&](const std::string& name, const Compared& figure) {
    Table::Row& row = table.rows.emplace_back(1, printable(name));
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
    if (count < 2) continue;
    keep_most_changed(groups, kMostGroupLines);
    add_heading("");
    add_heading(fmt::format("Mean wait by {}", grouping.noun));
    for (const Compared& group : groups) add("  " + group.group, group);
    if (count > groups.size()) add_heading(fmt::format("  {} changed less", count - groups.size()));
  }
  return with_names_first(std::move(table));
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
      name = printable(group.group);
    }
  }
  return name;
}

/// A row for each variant.
std::string one_below_another(std::span<const Variant> variants) {
  Table table{{"Run"}};
  for (const Variant& variant : variants) table.rows.emplace_back(1, printable(variant.label));
  for (const Criterion& criterion : {kMeanWait, kP95Wait, kSlowdown, kUtilization, kStuck}) {
    const Compared figure = compare_overall(variants, criterion);
    if (says_nothing(figure)) continue;
    table.columns.emplace_back(criterion.title);
    for (std::size_t i = 0; i < variants.size(); ++i) {
      table.rows[i].emplace_back(outcome_text(figure.outcomes[i], criterion.unit));
    }
  }
  if (variants.front().repeats.front().has_few_figures) return with_names_first(std::move(table));
  Table moved{{"Run", "Size gaining most", "losing most", "Account gaining most", "losing most"}};
  const std::vector<Compared> sizes = compare_groups(variants, kBySize, kMeanWait);
  const std::vector<Compared> accounts = compare_groups(variants, kByAccount, kMeanWait);
  for (std::size_t i = 1; i < variants.size(); ++i) {
    moved.rows.push_back({printable(variants[i].label), most_moved(sizes, i, -1),
                          most_moved(sizes, i, 1), most_moved(accounts, i, -1),
                          most_moved(accounts, i, 1)});
  }
  return with_names_first(std::move(table)) + '\n' + with_names_first(std::move(moved));
}

}  // namespace

std::string render_comparison(std::span<const Variant> variants, TableFormat format) {
  if (format != TableFormat::kText) return render(every_figure(variants), format);
  const bool fits_across = variants.size() <= kMostVariantsAcross;
  return (fits_across ? side_by_side(variants) : one_below_another(variants)) + '\n' +
         noise_note(variants) + '\n';
}

}  // namespace fairwarp
