#include "apps/cli/output/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "apps/cli/output/json.hpp"

namespace fairwarp {
namespace {

std::string in_full(const Table::Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return fmt::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::to_string(*real);
  const auto* text = std::get_if<std::string>(&cell);
  return text == nullptr ? "" : *text;
}

/// JSON has no number for infinity.
Json as_json(const Table::Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return *whole;
  if (const auto* real = std::get_if<double>(&cell); real && std::isfinite(*real)) return *real;
  return std::holds_alternative<std::monostate>(cell) ? Json() : Json(in_full(cell));
}

std::string as_text(const Table::Cell& cell) {
  if (const double* real = std::get_if<double>(&cell)) return fmt::format("{:.4g}", *real);
  return in_full(cell);
}

std::string as_csv(const Table::Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return csv_field(*text);
  return in_full(cell);
}

/// The header, and then each row.
std::vector<std::vector<std::string>> cells_of(const Table& table,
                                               std::string (*spell)(const Table::Cell&)) {
  std::vector<std::vector<std::string>> lines{table.columns};
  for (const Table::Row& row : table.rows) {
    std::ranges::transform(row, lines.emplace_back(row.size()).begin(), spell);
  }
  return lines;
}

std::string render_text(const Table& table) {
  auto lines = cells_of(table, as_text);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line[column].size());
    for (auto& line : lines) line[column] = fmt::format("{:>{}}", line[column], width);
  }
  std::string text;
  for (const auto& line : lines) text += fmt::format("{}\n", fmt::join(line, "  "));
  return text;
}

/// The later bytes of a letter in UTF-8 begin with the bits 10.
std::size_t letters_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >> 6 != 2; });
}

std::string render_csv(const Table& table) {
  std::string text;
  for (const auto& line : cells_of(table, as_csv))
    text += fmt::format("{}\n", fmt::join(line, ","));
  return text;
}

}  // namespace

Json json_of(const Table& table) {
  Json list = Json::array();
  for (const Table::Row& row : table.rows) {
    Json& object = list.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      object[table.columns[column]] = as_json(row[column]);
    }
  }
  return list;
}

std::string render(const Table& table, TableFormat format) {
  if (format == TableFormat::kJson) return json_text(json_of(table));
  return format == TableFormat::kCsv ? render_csv(table) : render_text(table);
}

std::string render_to_fit(const Table& table) {
  const auto lines = cells_of(table, as_text);
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], letters_in(line[i]));
  }
  std::string text;
  for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
    for (std::size_t width = widths[0]; end < widths.size(); ++end) {
      width += 2 + widths[end];
      if (width > kTerminalWidth && end > first) break;
    }
    if (first > 1) text += '\n';
    for (const auto& line : lines) {
      text += fmt::format("{:<{}}", line[0], widths[0]);
      for (std::size_t i = first; i < end; ++i) text += fmt::format("  {:>{}}", line[i], widths[i]);
      text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
  }
  return text;
}

Table::Cell time_cell(Instant time) {
  return time == kNever ? Table::Cell() : epoch_seconds(time);
}

Table::Cell real_cell(std::optional<double> value, TableFormat format) {
  if (!value) return {};
  if (format == TableFormat::kText) return fmt::format("{:.6f}", *value);
  return *value;
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return shown;
}

std::string csv_field(std::string_view text) {
  std::string field(text);
  if (text.substr(0, 1).find_first_of("=+-@\t\r") == 0) field.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return field;
  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace fairwarp
