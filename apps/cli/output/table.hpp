#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/core/types.hpp"

namespace fairwarp {

enum class TableFormat { kText, kCsv, kJson };

inline constexpr std::size_t kTerminalWidth = 100;

struct Table {
  /// std::monostate is an empty cell, and null in JSON.
  using Cell = std::variant<std::monostate, std::string, std::int64_t, double>;
  using Row = std::vector<Cell>;

  std::vector<std::string> columns;
  std::vector<Row> rows;
};

/// Aligned columns, CSV with a header, or a JSON list with an object for each row.
std::string render(const Table& table, TableFormat format);

/// As text with its first column to the left, for a terminal of kTerminalWidth. Columns that do not
/// fit follow in further blocks, each after the first column again.
std::string render_to_fit(const Table& table);

/// With six decimals in text, as sshare has them, and otherwise in full. Empty if there is no
/// value.
Table::Cell real_cell(std::optional<double> value, TableFormat format);

/// Epoch seconds, or empty for kNever.
Table::Cell time_cell(Instant time);

/// With `?` for each control character, so that a name cannot steer a terminal.
std::string printable(std::string_view text);

/// Quoted where CSV needs it. Text that a spreadsheet would run as a formula gets a leading `'`.
std::string csv_field(std::string_view text);

}  // namespace fairwarp
