#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/tables/fixed_columns.hpp"
#include "host/text/tables/split_value_joiner.hpp"
#include "host/text/tables/spreadsheet_values.hpp"

namespace fairwarp {

/// A heading as it is compared: in lower case, without blanks and underscores.
std::string folded_heading(std::string_view heading);

/// A table whose writer, like sacct, may use any separator, leave out the header, and put
/// separators and line ends inside values.
struct UnescapedTable {
  std::function<bool(const std::vector<std::string>& cells)> is_header;
  /// The columns, if the file has no header.
  std::vector<std::string> headings;
  std::function<CellRule(std::string_view heading, std::string_view separator)> rule_of;
  /// The heading of a column that no row leaves empty, by which a row is told from stray text.
  std::string key;
  /// Is told the place and cause of each row that is passed over because it cannot be put together.
  std::function<void(const std::string& problem)> on_broken_row;
  /// The advice that ends the message if there is no header.
  Message remedy;
};

/// The rows of a table with a header, one at a time. Cells are split by bars, tabs, commas or
/// semicolons, with quotes as in CSV, or lie in columns of fixed width. The header decides which,
/// for the whole table. Lines above it, empty rows and repeats of it are passed over.
///
/// Column names are compared without regard to case, blanks and underscores. Wherever one is asked
/// for, `Share|Fairshare` stands for either.
class TableReader {
 public:
  /// The header is the first line that has all the `required` columns. If none does, the
  /// InputError ends with `remedy`, such as "save it with `sshare -a -l`".
  TableReader(const std::filesystem::path& path, std::initializer_list<std::string_view> required,
              std::string_view remedy);
  /// Lines that begin with `#` are passed over too.
  TableReader(LineReader lines, UnescapedTable form);

  /// The columns' names, as the header spells them.
  const std::vector<std::string>& columns() const { return columns_; }
  /// The first column of that name at or after `from`.
  std::optional<std::size_t> find(std::string_view name, std::size_t from = 0) const;
  /// The position of a required column.
  std::size_t column(std::string_view name) const;

  enum class Content : std::uint8_t { kJobId, kNumber, kTime };
  /// From now on, cells of this column that a spreadsheet has rewritten get Slurm's spelling back:
  /// `1,024` becomes `1024`, and `29/03/2026 14:05` becomes `2026-03-29T14:05:00`. next() throws
  /// InputError for one that is ambiguous. It is for an UnescapedTable.
  void respell(std::size_t column, Content content);

  /// Moves to the next row, if there is one. Throws InputError if it has too few or too many cells.
  bool next();

  /// A cell without the blanks around it, valid until the next row. One that is absent is empty.
  std::string_view operator[](std::optional<std::size_t> column) const;
  /// The blanks before a cell's text.
  std::size_t indent(std::size_t column) const;

  /// The cell as `read` takes it. If that throws InputError, adds the place, column and value.
  template <class Read>
  auto get(std::size_t column, Read read) {
    try {
      return read((*this)[column]);
    } catch (const InputError& error) {
      reject_cell(column, error.what());
    }
  }

  /// Likewise, or nothing if the column is absent or the cell empty.
  template <class Read>
  auto get_if(std::optional<std::size_t> column, Read read) {
    return column && !(*this)[column].empty() ? std::optional(get(*column, read)) : std::nullopt;
  }

  const std::string& name() const { return lines_.name(); }
  std::uint64_t line_number() const { return lines_.line_number(); }
  /// A blank for columns of fixed width.
  char separator() const { return separator_; }

  [[noreturn]] void reject_row(std::string_view problem) {
    lines_.reject_line(problem, lines_ahead_);
  }
  [[noreturn]] void reject_cell(std::size_t column, std::string_view problem);

 private:
  bool try_header(std::string_view line, std::span<const std::string_view> delimiters,
                  const std::function<bool()>& is_header);
  void use_delimiter(std::string_view delimiter);
  void name_columns();
  void adopt_header(std::string_view line);
  bool split(std::string_view line);
  void split_quoted_row(std::string_view line);
  bool split_quoted(std::string_view line);
  void split_plain(std::string_view line);
  void check_cell_count();
  void respell_cells();
  void learn_date_order(const WrittenDay& day);

  // unescaped_table.cpp has these.
  bool try_unescaped_header(std::string_view line);
  bool try_first_row(std::string_view line);
  void drop_closing_cells();
  bool has_key() const;
  bool split_if_quoted(std::string_view text);
  bool split_joined();
  bool is_whole_row(std::string_view line);
  bool split_unescaped(std::string_view line);
  bool join_lines(std::string_view line);

  LineReader lines_;
  std::string header_;
  std::vector<std::string> columns_;
  std::string delimiter_;
  /// The first character of the delimiter.
  char separator_ = ' ';
  /// The empty cells that end the header, as with `-p`. Every row ends in them too.
  std::size_t closing_cells_ = 0;
  FixedColumns fixed_;
  /// A line that has been read, and is the next to be split.
  std::optional<std::string_view> read_ahead_;
  std::vector<std::string_view> cells_;
  /// The cells of a row that has quotes.
  std::string unquoted_;

  UnescapedTable form_;
  std::unique_ptr<SplitValueJoiner> joiner_;
  std::size_t key_column_ = 0;
  bool has_rows_ = false;
  /// How far the file has been read past the row.
  std::uint64_t lines_ahead_ = 0;
  /// A row of several lines.
  std::string joined_;

  std::vector<std::pair<std::size_t, Content>> number_columns_;
  std::vector<std::size_t> time_columns_;
  DateOrder date_order_;
  /// The text of each cell that is respelled.
  std::vector<std::string> respelled_;
};

}  // namespace fairwarp
