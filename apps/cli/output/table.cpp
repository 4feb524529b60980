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

std::string render_csv(const Table& table) {
  std::string text;
  for (const auto& line : cells_of(table, as_csv))
    text += fmt::format("{}\n", fmt::join(line, ","));
  return text;
}

std::string render_json(const Table& table) {
  Json list = Json::array();
  for (const Table::Row& row : table.rows) {
    Json& object = list.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      object[table.columns[column]] = as_json(row[column]);
    }
  }
  return json_text(list);
}

}  // namespace

std::string render(const Table& table, TableFormat format) {
  if (format == TableFormat::kJson) return render_json(table);
  return format == TableFormat::kCsv ? render_csv(table) : render_text(table);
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
