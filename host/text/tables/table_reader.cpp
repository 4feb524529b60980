#include "host/text/tables/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "host/text/lines/fields.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kLongestQuotedRow = std::size_t{1} << 16;
constexpr std::string_view kCellSeparators = "|\t,; ";

std::string_view without_padding(std::string_view cell) {
  while (!cell.empty() && (cell.front() == ' ' || cell.front() == '\t')) cell.remove_prefix(1);
  while (!cell.empty() && (cell.back() == ' ' || cell.back() == '\t')) cell.remove_suffix(1);
  return cell;
}

bool is_ruler(std::string_view line) {
  return line.starts_with('-') && line.find_first_not_of("- \t") == kNowhere;
}

/// A shell prompt whose options happen to list the columns.
bool is_command_line(std::string_view line) {
  return line.find(" -") != kNowhere || line.find('=') != kNowhere;
}

/// Where a line reaches each of these places, if a letter takes one, or an East Asian one `wide`.
std::vector<std::size_t> bytes_at(const std::vector<std::size_t>& places, std::string_view line,
                                  std::size_t wide) {
  std::vector<std::size_t> bytes;
  std::size_t at = 0;
  std::size_t place = 0;
  for (const std::size_t wanted : places) {
    for (; at < line.size(); ++at) {
      const auto byte = static_cast<unsigned char>(line[at]);
      if (std::countl_one(byte) == 1) continue;
      if (place >= wanted) break;
      place += byte >= 0xE3 ? wide : 1;
    }
    bytes.push_back(at + wanted - std::min(place, wanted));
  }
  return bytes;
}

/// Slurm aligns by bytes, other programs by letters, and people by what they see. Takes the way in
/// which the most values end or begin at a column's edge, and the fewest cross one.
std::vector<std::size_t> ends_in_line(const std::vector<std::size_t>& ends, std::string_view line) {
  const auto is_filled = [&](std::size_t at) { return at < line.size() && line[at] != ' '; };
  const auto fit = [&](const std::vector<std::size_t>& edges) {
    std::ptrdiff_t score = 0;
    for (const std::size_t edge : edges) {
      score += is_filled(edge) ? -1 : int{is_filled(edge - 1)} + int{is_filled(edge + 1)};
    }
    return score;
  };
  return std::ranges::max({ends, bytes_at(ends, line, 1), bytes_at(ends, line, 2)}, {}, fit);
}

std::vector<std::size_t> word_ends(std::string_view line) {
  std::vector<std::size_t> ends;
  for (std::size_t at = 1; at <= line.size(); ++at) {
    if (line[at - 1] != ' ' && (at == line.size() || line[at] == ' ')) ends.push_back(at);
  }
  return ends;
}

}  // namespace

std::string folded_heading(std::string_view heading) {
  std::string folded = lower_case(heading);
  std::erase_if(folded, [](char letter) { return letter == ' ' || letter == '_'; });
  return folded;
}

TableReader::TableReader(const std::filesystem::path& path,
                         std::initializer_list<std::string_view> required, std::string_view remedy)
    : lines_(path) {
  std::size_t most = 0;
  std::string problem = fmt::format("{} has no header with the column {}", name(),
                                    required.begin()->substr(0, required.begin()->find('|')));
  while (const auto line = lines_.next()) {
    if (is_command_line(*line)) continue;
    for (const char separator : kCellSeparators) {
      const std::size_t count = count_columns(*line, separator, required);
      if (count == required.size()) {
        adopt_header(*line);
        return;
      }
      if (count <= most) continue;
      most = count;
      const std::string_view missing = *std::ranges::find_if_not(
          required, [&](std::string_view wanted) { return find(wanted).has_value(); });
      problem = fmt::format("{}:{}: the header has no column {}", name(), line_number(),
                            missing.substr(0, missing.find('|')));
    }
  }
  throw InputError(fmt::format("{}; {}", problem, remedy));
}

/// Tries a line as the header, and returns how many of the required columns it has.
std::size_t TableReader::count_columns(std::string_view line, char separator,
                                       std::initializer_list<std::string_view> required) {
  separator_ = separator;
  if (separator == ' ') {
    ends_ = word_ends(line);
    split_fixed(line);
  } else {
    split_quoted(line);
  }
  columns_.clear();
  for (const std::string_view cell : cells_) columns_.emplace_back(without_padding(cell));
  return std::ranges::count_if(required,
                               [&](std::string_view wanted) { return find(wanted).has_value(); });
}

void TableReader::adopt_header(std::string_view line) {
  header_ = line;
  closed_ = columns_.back().empty();
  for (; columns_.back().empty(); ++closing_cells_) columns_.pop_back();
  if (separator_ != ' ') return;
  // The ruler has to be seen now, since it tells whether `Def QOS` is one heading or two.
  const std::optional<std::string_view> below = lines_.next();
  if (below && is_ruler(*below)) {
    ruled_ = true;
    ends_ = word_ends(*below);
    split_fixed(header_);
    columns_.clear();
    for (const std::string_view cell : cells_) columns_.emplace_back(without_padding(cell));
  } else {
    read_ahead_ = below;
  }
}

std::optional<std::size_t> TableReader::find(std::string_view name, std::size_t from) const {
  const std::string spellings = fmt::format("|{}|", folded_heading(name));
  for (std::size_t column = from; column < columns_.size(); ++column) {
    const std::string& heading = columns_[column];
    if (heading.find('|') == kNowhere &&
        spellings.find(fmt::format("|{}|", folded_heading(heading))) != kNowhere) {
      return column;
    }
  }
  return std::nullopt;
}

std::size_t TableReader::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  lines_.reject_file(fmt::format("has no column {}; does the ruler fit the header?", name));
}

bool TableReader::next() {
  while (const auto line = read_ahead_ ? std::exchange(read_ahead_, {}) : lines_.next()) {
    if (*line == header_ || is_ruler(*line)) continue;
    if (joiner_ && line->starts_with('#')) continue;
    lines_ahead_ = 0;
    const bool is_row = joiner_ && separator_ != ' ' ? mend_row(*line) : split(*line);
    has_rows_ = has_rows_ || is_row;
    if (is_row) return true;
  }
  return false;
}

/// Returns false for an empty row.
bool TableReader::split(std::string_view line) {
  if (separator_ == ' ') {
    split_fixed(line);
  } else if (line.find('"') == kNowhere) {
    split_plain(line);
  } else {
    split_quoted_row(line);
  }
  if (std::ranges::all_of(cells_, &std::string_view::empty, without_padding)) return false;
  if (separator_ != ' ') {
    check_cell_count();
  } else if (lines_.stops_in_line() && line.size() < ends_.back() &&
             !std::ranges::binary_search(ends_, line.find_last_not_of(' ') + 1)) {
    reject_row("the file stops inside a column; is it cut off?");
  }
  return true;
}

void TableReader::check_cell_count() {
  if (cells_.size() < columns_.size() + (closed_ && lines_.stops_in_line() ? 1 : 0)) {
    reject_row(fmt::format("the row has {} of the header's {} cells; is it cut off?", cells_.size(),
                           columns_.size() + (closed_ ? 1 : 0)));
  }
  const auto beyond = cells_.begin() + std::ssize(columns_);
  if (!std::ranges::all_of(beyond, cells_.end(), &std::string_view::empty, without_padding)) {
    reject_row(fmt::format("the row has {} cells, the header {}; put quotes around a value with {}",
                           cells_.size(), columns_.size(), excerpt({&separator_, 1})));
  }
}

void TableReader::split_plain(std::string_view line) {
  cells_.clear();
  const std::uint64_t pattern = swar::each_byte(static_cast<std::uint8_t>(separator_));
  const char* begin = line.data();
  for (std::size_t at = 0; at < line.size(); at += 8) {
    std::uint64_t hits = ~swar::above(swar::load(line, at) ^ pattern, 0) & swar::each_byte(0x80);
    for (; hits != 0; hits &= hits - 1) {
      const std::size_t end = at + std::countr_zero(hits) / 8;
      if (end >= line.size()) break;
      cells_.emplace_back(begin, line.data() + end);
      begin = line.data() + end + 1;
    }
  }
  cells_.emplace_back(begin, line.data() + line.size());
}

/// A spreadsheet's quotes may hold line ends. Slurm quotes nothing, so between bars a quote that is
/// left open is text.
void TableReader::split_quoted_row(std::string_view line) {
  if (split_quoted(line)) return;
  if (separator_ == '|') return split_plain(line);
  const std::uint64_t first = line_number();
  std::string row(line);
  for (bool complete = false; !complete;) {
    const auto more = lines_.next();
    if (!more || row.size() > kLongestQuotedRow) {
      throw InputError(fmt::format("{}:{}: a quote is not closed", name(), first));
    }
    row.append(" ").append(*more);
    complete = more->find('"') != kNowhere && split_quoted(row);
  }
}

/// Returns false if a quote is left open.
bool TableReader::split_quoted(std::string_view line) {
  cells_.clear();
  unquoted_.resize(line.size());
  char* begin = unquoted_.data();
  char* end = begin;
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == separator_ && !quoted) {
      cells_.emplace_back(std::exchange(begin, end), end);
    } else if (letter == '"' && quoted) {
      quoted = line.substr(at + 1).starts_with('"');
      if (quoted) *end++ = line[++at];
    } else if (letter == '"' && without_padding({begin, end}).empty()) {
      quoted = true;
      end = begin;
    } else {
      *end++ = letter;
    }
  }
  cells_.emplace_back(begin, end);
  return !quoted;
}

/// Slurm does not cut a number that is too wide: it pushes the rest of the row to the right.
void TableReader::split_fixed(std::string_view line) {
  cells_.clear();
  std::size_t begin = 0;
  std::size_t pushed = 0;
  std::vector<std::size_t> own_ends;
  if (!lines_.is_ascii()) own_ends = ends_in_line(ends_, line);
  for (const std::size_t edge : own_ends.empty() ? ends_ : own_ends) {
    const std::size_t due = std::clamp(edge + pushed, begin, line.size());
    const std::size_t end = std::min(line.find(' ', due), line.size());
    // The first column may be aligned left, and then its heading does not show its width.
    if (ruled_ || !cells_.empty()) pushed += end - due;
    cells_.push_back(line.substr(begin, end - begin));
    begin = std::min(end + 1, line.size());
  }
}

std::string_view TableReader::operator[](std::optional<std::size_t> column) const {
  return column ? without_padding(cells_[*column]) : std::string_view();
}

std::size_t TableReader::indent(std::size_t column) const {
  return std::min(cells_[column].find_first_not_of(' '), cells_[column].size());
}

void TableReader::reject_cell(std::size_t column, std::string_view problem) {
  reject_row(fmt::format("{} is {}: {}", columns_[column], excerpt((*this)[column]), problem));
}

}  // namespace fairwarp
