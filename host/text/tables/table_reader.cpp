#include "host/text/tables/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "host/text/lines/fields.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kLongestQuotedRow = std::size_t{1} << 16;
constexpr auto kTableDelimiters = std::to_array<std::string_view>({"|", "\t", ",", ";", " "});

std::string_view without_padding(std::string_view cell) {
  if (cell.empty() || (cell.front() > ' ' && cell.back() > ' ')) return cell;
  while (!cell.empty() && (cell.front() == ' ' || cell.front() == '\t')) cell.remove_prefix(1);
  while (!cell.empty() && (cell.back() == ' ' || cell.back() == '\t')) cell.remove_suffix(1);
  return cell;
}

bool is_ruler(std::string_view line) {
  return line.starts_with('-') && line.find_first_not_of("- \t") == kNowhere;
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
  const auto has_required = [&] {
    const auto has = [&](std::string_view wanted) { return find(wanted).has_value(); };
    const std::size_t count = std::ranges::count_if(required, has);
    if (count > most && count < required.size()) {
      most = count;
      const std::string_view missing = *std::ranges::find_if_not(required, has);
      problem = fmt::format("{}:{}: the header has no column {}", name(), line_number(),
                            missing.substr(0, missing.find('|')));
    }
    return count == required.size();
  };
  while (const auto line = lines_.next()) {
    if (line->find('=') == kNowhere && try_header(*line, kTableDelimiters, has_required)) return;
  }
  throw InputError(fmt::format("{}; {}", problem, remedy));
}

/// Splits the line in each way until `is_header` accepts `columns_`. That way is then the table's.
bool TableReader::try_header(std::string_view line, std::span<const std::string_view> delimiters,
                             const std::function<bool()>& is_header) {
  if (line.find(" -") != kNowhere) return false;  // A command's options may list the columns too.
  return std::ranges::any_of(delimiters, [&](std::string_view delimiter) {
    if (delimiter.empty()) return false;
    use_delimiter(delimiter);
    if (separator_ == ' ') {
      FixedColumns(line).split(line, {}, cells_);
    } else if (delimiter.size() == 1) {
      split_quoted(line);
    } else {
      split_plain(line);
    }
    name_columns();
    if (!is_header()) return false;
    adopt_header(line);
    return true;
  });
}

void TableReader::use_delimiter(std::string_view delimiter) {
  delimiter_ = delimiter;
  separator_ = delimiter.front();
}

void TableReader::name_columns() {
  columns_.clear();
  for (const std::string_view cell : cells_) columns_.emplace_back(without_padding(cell));
}

void TableReader::adopt_header(std::string_view line) {
  header_ = line;
  for (; columns_.back().empty(); ++closing_cells_) columns_.pop_back();
  if (separator_ != ' ') return;
  // The ruler has to be seen now, since it tells whether `Def QOS` is one heading or two.
  const std::optional<std::string_view> below = lines_.next();
  if (below && is_ruler(*below)) {
    fixed_ = FixedColumns(*below, /*is_ruler=*/true);
    fixed_.split(header_, lines_.peek(), cells_);
    name_columns();
  } else {
    fixed_ = FixedColumns(header_);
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
    if (joiner_ && separator_ != ' ' ? split_unescaped(*line) : split(*line)) {
      has_rows_ = true;
      respell_cells();
      return true;
    }
  }
  return false;
}

/// Returns false for an empty row.
bool TableReader::split(std::string_view line) {
  if (separator_ == ' ') {
    fixed_.split(line, lines_.peek(), cells_);
  } else if (line.find('"') == kNowhere) {
    split_plain(line);
  } else {
    split_quoted_row(line);
  }
  if (std::ranges::all_of(cells_, &std::string_view::empty, without_padding)) return false;
  if (separator_ != ' ') {
    check_cell_count();
  } else if (lines_.stops_in_line() && fixed_.stops_inside_column(line)) {
    reject_row("the file stops inside a column; is it cut off?");
  }
  return true;
}

void TableReader::check_cell_count() {
  const std::size_t whole = columns_.size() + (closing_cells_ > 0 ? 1 : 0);
  if (cells_.size() < (lines_.stops_in_line() ? whole : columns_.size())) {
    reject_row(fmt::format("the row has {} of the header's {} cells; is it cut off?", cells_.size(),
                           whole));
  }
  const auto beyond = cells_.begin() + std::ssize(columns_);
  if (!std::ranges::all_of(beyond, cells_.end(), &std::string_view::empty, without_padding)) {
    reject_row(fmt::format("the row has {} cells, the header {}; put quotes around a value with {}",
                           cells_.size(), columns_.size(), excerpt({&separator_, 1})));
  }
}

/// Takes no account of quotes. The text must be followed by a LineReader's padding.
void TableReader::split_plain(std::string_view line) {
  cells_.clear();
  if (delimiter_.size() > 1) {
    for (std::size_t begin = 0; begin <= line.size();) {
      const std::size_t end = std::min(line.find(delimiter_, begin), line.size());
      cells_.push_back(line.substr(begin, end - begin));
      begin = end + delimiter_.size();
    }
    return;
  }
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

void TableReader::respell(std::size_t column, Content content) {
  respelled_.resize(columns_.size());
  if (content == Content::kTime) time_columns_.push_back(column);
  // No spreadsheet saves a table with bars or of fixed width, so there the numbers are plain.
  if (separator_ == ',' || separator_ == ';' || separator_ == '\t') {
    number_columns_.emplace_back(column, content);
  }
}

void TableReader::respell_cells() {
  for (const auto& [column, content] : number_columns_) {
    const std::string_view cell = (*this)[column];
    const auto* const mark =
        std::ranges::find_if(cell, [](char letter) { return letter < '0' || letter > '9'; });
    // Dates, durations, words and tasks of arrays have no mark of thousands at that place.
    if (mark == cell.end() || *mark == '-' || (*mark >= '/' && *mark <= 'z')) continue;
    // A single point begins a step's number in an id, and decimals where commas part the cells.
    const bool is_point = *mark == '.' && std::ranges::count(cell, '.') == 1;
    if (is_point && (content == Content::kJobId || separator_ == ',')) continue;
    cells_[column] = respelled_[column] = get(column, plain_figure);
  }
  // Slurm's own times begin with four digits, and neither a day nor a month has more than two.
  const std::string_view first = time_columns_.empty() ? "" : (*this)[time_columns_.front()];
  if (first.size() <= 2 || (first[1] >= '0' && first[2] >= '0')) return;
  for (const std::size_t column : time_columns_) {
    const std::optional<WrittenTime> time = parse_written_time((*this)[column]);
    if (!time) continue;
    cells_[column] = respelled_[column] = get(column, [&](std::string_view /*cell*/) {
      date_order_.learn(time->day);
      if (date_order_.is_ambiguous(time->day)) learn_date_order(time->day);
      return time->stamp(date_order_);
    });
  }
}

/// Reads the file a second time, up to the first date that tells how to read `day`.
void TableReader::learn_date_order(const WrittenDay& day) {
  // A pipe cannot be read twice.
  if (std::error_code gone; !std::filesystem::is_regular_file(name(), gone)) return;
  UnescapedTable form = form_;
  form.on_broken_row = [](const std::string& /*problem*/) {};
  for (TableReader again(LineReader(name()), form); again.next();) {
    for (const std::size_t column : time_columns_) {
      if (const auto time = parse_written_time(again[column])) date_order_.learn(time->day);
      if (!date_order_.is_ambiguous(day)) return;
    }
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
