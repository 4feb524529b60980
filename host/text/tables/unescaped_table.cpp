// The part of TableReader that serves an UnescapedTable.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kUsualDelimiters = "|\t,;\x1f";
/// A header or first row comes within so many lines.
constexpr std::uint64_t kMostLinesAboveTable = 200;
/// Only the last values of a row are checked, since a stray delimiter shifts those too. To check
/// all would take as long as to read them.
constexpr std::size_t kCellsToCheck = 3;
constexpr std::size_t kLongestJoinedRow = std::size_t{1} << 20;

bool may_delimit(char letter) {
  return !absl::ascii_isalnum(static_cast<unsigned char>(letter)) &&
         std::string_view(" _\"").find(letter) == std::string_view::npos;
}

/// What stands between the first two headings.
std::string_view first_punctuation(std::string_view line) {
  const auto* const begin = std::ranges::find_if(line, may_delimit);
  return {begin, std::find_if_not(begin, line.end(), may_delimit)};
}

std::size_t occurrences(std::string_view line, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = line.find(part); at != std::string_view::npos; ++count) {
    at = line.find(part, at + part.size());
  }
  return count;
}

/// The letter, with the punctuation that is beside it wherever it occurs: `|#` or `~|~`.
std::string_view delimiter_around(std::string_view line, char letter) {
  std::size_t begin = line.find(letter);
  if (begin == std::string_view::npos) return {};
  std::size_t end = begin + 1;
  const std::size_t count = occurrences(line, {&letter, 1});
  const auto is_everywhere = [&](std::size_t from, std::size_t to) {
    return occurrences(line, line.substr(from, to - from)) == count;
  };
  while (end < line.size() && may_delimit(line[end]) && is_everywhere(begin, end + 1)) ++end;
  while (begin > 0 && may_delimit(line[begin - 1]) && is_everywhere(begin - 1, end)) --begin;
  return line.substr(begin, end - begin);
}

bool is_empty_cell(std::string_view cell) {
  return trimmed(cell).empty();
}

}  // namespace

TableReader::TableReader(LineReader lines, UnescapedTable form)
    : lines_(std::move(lines)), form_(std::move(form)) {
  for (bool is_found = false; !is_found;) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line || line_number() > kMostLinesAboveTable) {
      if (form_.headings.empty()) {
        throw InputError(name() + " has no header; " + form_.remedy, FileLine{name()});
      }
      lines_.reject_file(fmt::format("has no row of {} fields with a delimiter between them",
                                     form_.headings.size()));
    }
    is_found = !line->starts_with('#') && (try_unescaped_header(*line) || try_first_row(*line));
  }
  std::vector<CellRule> rules;
  rules.reserve(columns_.size());
  for (const std::string& heading : columns_) rules.push_back(form_.rule_of(heading, delimiter_));
  joiner_ = std::make_unique<SplitValueJoiner>(std::move(rules));
  key_column_ = find(form_.key).value_or(0);
}

bool TableReader::try_unescaped_header(std::string_view line) {
  std::vector<std::string_view> delimiters{first_punctuation(line)};
  for (const char& letter : kUsualDelimiters) delimiters.emplace_back(&letter, 1);
  delimiters.emplace_back(" ");
  return try_header(line, delimiters, [&] { return form_.is_header(columns_); });
}

bool TableReader::try_first_row(std::string_view line) {
  const std::size_t wanted = form_.headings.size();
  for (const char letter : kUsualDelimiters) {
    const std::string_view delimiter = delimiter_around(line, letter);
    if (wanted == 0 || delimiter.empty() || occurrences(line, delimiter) + 1 < wanted) continue;
    // A spreadsheet pads a title with separators.
    if (line.find_first_not_of(delimiter, line.find(delimiter)) == line.npos) continue;
    use_delimiter(delimiter);
    columns_ = form_.headings;
    closing_cells_ = line.ends_with(delimiter) && occurrences(line, delimiter) == wanted ? 1 : 0;
    read_ahead_ = line;
    return true;
  }
  return false;
}

void TableReader::drop_closing_cells() {
  for (std::size_t left = closing_cells_; left > 0 && cells_.size() > columns_.size(); --left) {
    if (is_empty_cell(cells_.back())) cells_.pop_back();
  }
}

bool TableReader::has_key() const {
  const auto fits = joiner_->rules()[key_column_].fits;
  return key_column_ < cells_.size() && (fits == nullptr || fits(trimmed(cells_[key_column_])));
}

/// Slurm's quotes are mere text, so they count only where they give a row that makes sense.
bool TableReader::split_if_quoted(std::string_view text) {
  if (delimiter_.size() > 1 || text.find('"') == std::string_view::npos || !split_quoted(text)) {
    return false;
  }
  drop_closing_cells();
  return cells_.size() == columns_.size() && (separator_ != '|' || joiner_->fits(cells_));
}

/// Returns false for a line that gives no row.
bool TableReader::split_unescaped(std::string_view line) {
  const bool is_quoted = split_if_quoted(line);
  if (!is_quoted) split_plain(line);
  if (std::ranges::all_of(cells_, is_empty_cell)) return false;
  if (is_quoted) return true;
  drop_closing_cells();
  // Bars in a value that goes on in the next line can make up the right number of cells.
  const bool has_all_cells = cells_.size() == columns_.size();
  if (has_all_cells ? joiner_->fits(cells_, kCellsToCheck) : joiner_->join(cells_)) return true;

  const bool may_go_on =
      has_rows_ && !has_all_cells && joiner_->rules().back().kind == CellRule::Kind::kText;
  const bool may_be_row = has_key() ? cells_.size() > 1 || lines_.stops_in_line()
                                    : 2 * cells_.size() > columns_.size() + 1;
  if (may_go_on && !may_be_row) return false;  // The line goes on with the last row's last value.
  return join_lines(line);
}

bool TableReader::split_joined() {
  if (split_if_quoted(joined_)) return true;
  joined_.reserve(joined_.size() + LineReader::kPaddingBytes);
  split_plain(joined_);
  drop_closing_cells();
  return joiner_->join(cells_);
}

/// Leaves the line's cells in `cells_`.
bool TableReader::is_whole_row(std::string_view line) {
  if (line == header_ || split_if_quoted(line)) return true;
  split_plain(line);
  drop_closing_cells();
  if (cells_.size() < columns_.size()) return false;
  return has_key() || std::ranges::all_of(cells_, is_empty_cell) || joiner_->join(cells_);
}

/// Adds lines until the row is whole, or the next row begins.
bool TableReader::join_lines(std::string_view line) {
  const std::uint64_t first_line = line_number();
  const std::size_t first_cells = cells_.size();
  std::vector<std::string> problems;
  const auto note_problem = [&] {
    problems.push_back(fmt::format("{}:{}: a row has {} cells for {} columns", name(),
                                   line_number(), cells_.size(), columns_.size()));
  };
  if (first_cells != columns_.size()) note_problem();
  joined_ = line;
  const std::size_t first_length = joined_.size();
  std::size_t cells = first_cells;
  while (joined_.size() < kLongestJoinedRow && (read_ahead_ = lines_.next()) &&
         !is_whole_row(*read_ahead_)) {
    joined_.append("\n").append(*read_ahead_);
    read_ahead_.reset();
    if (has_key() && cells_.size() > 1) note_problem();
    cells += cells_.size() - 1;
    if (cells >= columns_.size() && split_joined()) return true;
  }
  for (const std::string& problem : problems) form_.on_broken_row(problem);
  if (first_cells != columns_.size()) return false;
  // It was a whole row after all, whose reader will say if a value is bad.
  joined_.resize(first_length);
  split_joined();
  lines_ahead_ = line_number() - first_line;
  return true;
}

}  // namespace fairwarp
