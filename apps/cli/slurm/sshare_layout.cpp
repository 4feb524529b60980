#include "apps/cli/slurm/sshare_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using ShareCell = Table::Cell;

template <std::optional<double> ShareFigures::* kFigure>
ShareCell figure_cell(const ShareLine& line) {
  const std::optional<double>& figure = line.figures.*kFigure;
  return figure ? ShareCell(*figure) : ShareCell();
}

/// `cpu=4,mem=0`, over the tracked resources for which `value_of` has one.
template <class ValueOf>
ShareCell tres_list_cell(const TresCatalog& catalog, ValueOf value_of) {
  std::string list;
  for (const TresId tres : catalog.tracked()) {
    if (const std::optional<std::uint64_t> value = value_of(tres)) {
      fmt::format_to(std::back_inserter(list), "{}{}={}", list.empty() ? "" : ",",
                     catalog.name(tres), *value);
    }
  }
  return list;
}

template <TresAmounts Usage::* kCounters>
ShareCell counters_cell(const ShareLine& line) {
  const auto& usage = line.site.usage;
  return tres_list_cell(line.site.tres, [&](TresId tres) {
    return index(line.assoc) < usage.size() ? (usage[line.assoc].*kCounters)[tres] : 0;
  });
}

ShareCell minutes_limit_cell(const ShareLine& line) {
  const Limits& limits = line.site.associations.rules(line.assoc).limits;
  return tres_list_cell(line.site.tres,
                        [&](TresId tres) { return limits.find(LimitKind::kGrpTresMins, tres); });
}

ShareCell account_cell(const ShareLine& line) {
  const AssociationTree& tree = line.site.associations;
  return tree.is_user(line.assoc) ? tree.account_of(line.assoc) : tree.name(line.assoc);
}

ShareCell user_cell(const ShareLine& line) {
  const AssociationTree& tree = line.site.associations;
  return tree.is_user(line.assoc) ? tree.name(line.assoc) : "";
}

ShareCell raw_shares_cell(const ShareLine& line) {
  if (line.assoc == kRootAssoc) return {};
  const std::uint32_t shares = line.site.associations.shape().shares[line.assoc];
  return shares == kParentShares ? ShareCell("parent") : ShareCell(std::int64_t{shares});
}

ShareCell raw_usage_cell(const ShareLine& line) {
  return static_cast<std::int64_t>(std::min(line.figures.usage, 0x1p62));
}

struct ShareColumn {
  std::string_view heading;
  /// In CSV and JSON.
  std::string_view name;
  /// A negative one is aligned left.
  std::int64_t width;
  ShareCell (*cell)(const ShareLine&);
};

constexpr auto kShareColumns = std::to_array<ShareColumn>({
    {"Account", "account", -20, account_cell},
    {"Cluster", "cluster", 10,
     [](const ShareLine& line) {
       return ShareCell(std::string(line.site.setting("ClusterName")));
     }},
    {"EffectvUsage", "effective_usage", 13, figure_cell<&ShareFigures::effective_usage>},
    {"FairShare", "fairshare", 10, figure_cell<&ShareFigures::fairshare>},
    {"GrpTRESMins", "grp_tres_mins", 30, minutes_limit_cell},
    {"GrpTRESRaw", "grp_tres_raw", 30, counters_cell<&Usage::tres_minutes>},
    {"ID", "id", 6,
     [](const ShareLine& line) {
       return ShareCell(std::int64_t{line.site.associations.serial(line.assoc)});
     }},
    {"LevelFS", "level_fairshare", 10, figure_cell<&ShareFigures::level_fairshare>},
    {"NormShares", "norm_shares", 11, figure_cell<&ShareFigures::norm_shares>},
    {"NormUsage", "norm_usage", 11, figure_cell<&ShareFigures::norm_usage>},
    {"Partition", "partition", 12,
     [](const ShareLine& line) {
       return ShareCell(std::string(line.site.associations.partition(line.assoc)));
     }},
    {"RawShares", "raw_shares", 10, raw_shares_cell},
    {"RawUsage", "raw_usage", 11, raw_usage_cell},
    {"TRESRunMins", "tres_run_mins", 30, counters_cell<&Usage::run_minutes>},
    {"User", "user", 10, user_cell},
});

ShareColumn share_column(std::string_view spec) {
  constexpr std::int64_t kWidest = 1'000;
  const std::size_t percent = spec.find('%');
  const std::string_view name = trimmed(spec.substr(0, percent));
  const auto* const found = std::ranges::find_if(kShareColumns, [&](const ShareColumn& column) {
    return !name.empty() && same_word(column.heading.substr(0, name.size()), name);
  });
  try {
    if (found == kShareColumns.end()) {
      std::array<std::string_view, kShareColumns.size()> headings;
      std::ranges::transform(kShareColumns, headings.begin(), &ShareColumn::heading);
      throw InputError(fmt::format("expected one of {}", fmt::join(headings, ", ")));
    }
    ShareColumn column = *found;
    if (percent == std::string_view::npos) return column;
    const std::int64_t width = read_integer(spec.substr(percent + 1), -kWidest, kWidest);
    if (width != 0) column.width = width;
    return column;
  } catch (const InputError& error) {
    throw InputError(fmt::format("--format {}: {}", excerpt(spec), error.what()));
  }
}

std::vector<ShareColumn> share_columns(const SshareLayout& layout) {
  std::vector<ShareColumn> columns;
  std::ranges::transform(layout.columns, std::back_inserter(columns), share_column);
  return columns;
}

/// Text that is too wide is cut, a real gets an exponent, and a whole number is left to overflow.
std::string spelled_within(const ShareCell& cell, std::size_t width) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) {
    constexpr std::size_t kAroundDecimals = std::size("4.e+03") - 1;
    std::string plain = fmt::format("{:.6f}", *real);
    if (plain.size() <= width) return plain;
    return fmt::format("{:.{}e}", *real, std::max(width, kAroundDecimals) - kAroundDecimals);
  }
  const auto* text = std::get_if<std::string>(&cell);
  if (text == nullptr) return {};
  return text->size() <= width ? *text : text->substr(0, width - 1) + '+';
}

class SshareWriter {
 public:
  explicit SshareWriter(const SshareLayout& layout)
      : columns_(share_columns(layout)),
        has_bars_(layout.parsable || layout.parsable2),
        ends_with_separator_(!layout.parsable2) {}

  void write_header() {
    write([&](const ShareColumn& column) { return column.heading.substr(0, room(column)); });
    if (!has_bars_)
      write([&](const ShareColumn& column) { return std::string(room(column), '-'); });
  }

  void write_line(const ShareLine& line) {
    write([&](const ShareColumn& column) {
      ShareCell cell = column.cell(line);
      if (column.cell == account_cell) std::get<std::string>(cell).insert(0, line.indent, ' ');
      return spelled_within(cell, room(column));
    });
  }

  std::string text() && { return std::move(text_); }

 private:
  std::size_t room(const ShareColumn& column) const {
    return has_bars_ ? std::string::npos : static_cast<std::size_t>(std::abs(column.width));
  }

  template <class Spell>
  void write(Spell spell) {
    for (const ShareColumn& column : columns_) {
      const auto cell = spell(column);
      const std::size_t padding =
          has_bars_ ? 0 : room(column) - std::min(room(column), cell.size());
      text_.append(column.width > 0 ? padding : 0, ' ').append(cell);
      text_.append(column.width < 0 ? padding : 0, ' ') += has_bars_ ? '|' : ' ';
    }
    if (!ends_with_separator_) text_.pop_back();
    text_ += '\n';
  }

  std::vector<ShareColumn> columns_;
  bool has_bars_;
  bool ends_with_separator_;
  std::string text_;
};

}  // namespace

std::string render_sshare(std::span<const ShareLine> lines, const SshareLayout& layout) {
  SshareWriter writer(layout);
  if (!layout.no_header) writer.write_header();
  for (const ShareLine& line : lines) writer.write_line(line);
  return std::move(writer).text();
}

Table sshare_table(std::span<const ShareLine> lines, const SshareLayout& layout) {
  const std::vector<ShareColumn> columns = share_columns(layout);
  Table table;
  for (const ShareColumn& column : columns) table.columns.emplace_back(column.name);
  table.columns.emplace_back("depth");
  for (const ShareLine& line : lines) {
    Table::Row& row = table.rows.emplace_back();
    for (const ShareColumn& column : columns) row.push_back(column.cell(line));
    row.emplace_back(std::int64_t{line.figures.depth});
  }
  return table;
}

}  // namespace fairwarp
