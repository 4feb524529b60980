#include "apps/cli/results/result_tables.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "apps/cli/output/table.hpp"
#include "apps/cli/results/figure_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/table_reader.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kWriteAgain = "write it again with `fairwarp simulate --out`";

std::string stored_text(const std::string& name) {
  return csv_field(name);
}
std::string stored_text(double figure) {
  return std::isnan(figure) ? "" : fmt::to_string(figure);
}
std::string stored_text(std::uint64_t count) {
  return fmt::to_string(count);
}
std::string stored_text(Instant instant) {
  return fmt::to_string(epoch_seconds(instant));
}

void read_stored(std::string_view text, std::string& name) {
  const bool is_guarded = text.starts_with('\'') && text.find_first_of("=+-@\t\r") == 1;
  name = text.substr(is_guarded ? 1 : 0);
}
void read_stored(std::string_view text, double& figure) {
  figure = text.empty() ? kNoFigure : read_real(text);
}
void read_stored(std::string_view text, std::uint64_t& count) {
  count = read_integer(text, 0, std::numeric_limits<std::int64_t>::max());
}
void read_stored(std::string_view text, Instant& instant) {
  instant = at_second(read_integer(text, 0, epoch_seconds(kNever)));
}

constexpr auto kVisitAccountRow = [](auto& account, auto visit) {
  visit("account", account.name);
  visit_account(account, visit);
};
constexpr auto kVisitTimelineRow = [](auto& row, auto visit) { visit_timeline_row(row, visit); };

template <class Row, class VisitRow>
std::string write_rows(std::span<const Row> rows, VisitRow visit_row) {
  std::string text;
  const Row blank;
  visit_row(blank, [&](const std::string& key, const auto& /*figure*/) { text += key + ','; });
  text.back() = '\n';
  for (const Row& row : rows) {
    visit_row(row, [&](const std::string& /*key*/, const auto& figure) {
      text += stored_text(figure) + ',';
    });
    text.back() = '\n';
  }
  return text;
}

template <class Row, class VisitRow>
std::vector<Row> read_rows(TableReader table, VisitRow visit_row) {
  std::vector<std::size_t> columns;
  const Row blank;
  visit_row(blank, [&](const std::string& key, const auto& /*figure*/) {
    const std::optional<std::size_t> column = table.find(key);
    if (!column) {
      throw InputError(fmt::format("{} has no column {}; {}", table.name(), key, kWriteAgain));
    }
    columns.push_back(*column);
  });
  std::vector<Row> rows;
  while (table.next()) {
    auto column = columns.begin();
    visit_row(rows.emplace_back(), [&](const std::string& /*key*/, auto& figure) {
      table.get(*column++, [&](std::string_view text) { read_stored(text, figure); });
    });
  }
  return rows;
}

}  // namespace

std::string accounts_csv(std::span<const GroupFigures> accounts) {
  return write_rows(accounts, kVisitAccountRow);
}

std::string timeline_csv(std::span<const TimelineRow> timeline) {
  return write_rows(timeline, kVisitTimelineRow);
}

std::vector<GroupFigures> read_accounts_csv(const std::filesystem::path& path) {
  return read_rows<GroupFigures>({path, {"account", "runs"}, kWriteAgain}, kVisitAccountRow);
}

std::vector<TimelineRow> read_timeline_csv(const std::filesystem::path& path) {
  return read_rows<TimelineRow>({path, {"begin", "end"}, kWriteAgain}, kVisitTimelineRow);
}

}  // namespace fairwarp
