#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/tables/split_value_joiner.hpp"

namespace fairwarp {

/// A heading as it is compared: in lower case, without blanks and underscores.
std::string folded_heading(std::string_view heading);

/// A table whose writer, like sacct, may use any separator, leave out the header, and put
/// separators and line ends inside values.
struct LooseTable {
  std::function<bool(const std::vector<std::string>& cells)> is_header;
  /// The columns, if the file has no header.
  std::vector<std::string> headings;
  std::function<CellRule(std::string_view heading, std::string_view separator)> rule_of;
  /// The heading of a column that no row leaves empty, by which a row is told from stray text.
  std::string key;
  /// Is told the place and cause of each row that is passed over because it cannot be mended.
  std::function<void(const std::string& problem)> on_broken_row;
  /// Ends the message if there is no header.
  Message remedy;
};

/// The rows of a table with a header, one at a time. Cells are split by bars, tabs, commas or
/// semicolons, with quotes as in CSV, or lie in columns of fixed width. Lines above the header,
/// empty rows and repeats of the header are passed over.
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
  TableReader(LineReader lines, LooseTable form);

  /// As the header spells them.
  const std::vector<std::string>& columns() const { return columns_; }
  /// The first column of that name at or after `from`.
  std::optional<std::size_t> find(std::string_view name, std::size_t from = 0) const;
  /// The position of a required column.
  std::size_t column(std::string_view name) const;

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
  std::size_t count_columns(std::string_view line, char separator,
                            std::initializer_list<std::string_view> required);
  void adopt_header(std::string_view line);
  bool split(std::string_view line);
  void split_quoted_row(std::string_view line);
  bool split_quoted(std::string_view line);
  void split_plain(std::string_view line);
  void split_fixed(std::string_view line);
  void check_cell_count();

  // For a LooseTable.
  bool try_loose_header(std::string_view line);
  bool try_first_row(std::string_view line);
  void use_delimiter(std::string_view delimiter);
  void split_loosely(std::string_view line);
  void drop_closing_cells();
  bool has_key() const;
  bool split_if_quoted(std::string_view text);
  bool split_joined();
  bool is_whole_row(std::string_view line);
  bool mend_row(std::string_view line);
  bool join_lines(std::string_view line);

  LineReader lines_;
  std::string header_;
  std::vector<std::string> columns_;
  char separator_ = ' ';
  /// Whether the header ends in a separator, as with `-p`. If so, every row does.
  bool closed_ = false;
  /// Where each column of fixed width ends: by the dashed ruler, or without one by its heading.
  std::vector<std::size_t> ends_;
  bool ruled_ = false;
  /// The line below a header of fixed width, if it was no ruler.
  std::optional<std::string_view> read_ahead_;
  std::vector<std::string_view> cells_;
  /// The cells of a row that has quotes.
  std::string unquoted_;

  LooseTable form_;
  std::unique_ptr<SplitValueJoiner> joiner_;
  /// It may be longer than `separator_`, which is its first character.
  std::string delimiter_;
  /// The empty cells that follow the last column.
  std::size_t closing_cells_ = 0;
  std::size_t key_column_ = 0;
  bool has_rows_ = false;
  /// How far the file has been read past the row.
  std::uint64_t lines_ahead_ = 0;
  /// A row of several lines.
  std::string joined_;
};

}  // namespace fairwarp
