#include "host/formats/swf.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/fields.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMaxTitles = 8;
/// A double holds every whole number up to this.
constexpr std::int64_t kMaxId = (std::int64_t{1} << 53) - 1;

constexpr std::string_view kBlanks = " \t";
/// All that a spreadsheet leaves in an empty row or puts around a value.
constexpr std::string_view kFiller = " \t,;\"";

std::string_view skip(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.size(), text.find_first_not_of(bytes)));
}

std::string_view trim(std::string_view text, std::string_view bytes) {
  text = skip(text, bytes);
  return text.substr(0, text.find_last_not_of(bytes) + 1);
}

bool starts_with_any_case(std::string_view text, std::string_view prefix) {
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, lower, lower);
}

/// A spreadsheet's errors, such as #N/A, also start with the sign, but in a record.
bool is_hash_comment(std::string_view text) {
  return text == "#" || text.starts_with("# ") || text.starts_with("##");
}

/// A damaged first record must not pass for a title, so one is at least half words.
bool is_title(std::string_view line) {
  int surplus_words = 0;
  for (line = skip(line, kFiller); !line.empty();) {
    const std::string_view word = line.substr(0, line.find_first_of(kFiller));
    surplus_words += word.find_first_not_of("0123456789+-.") == std::string_view::npos ? -1 : 1;
    line = skip(line.substr(word.size()), kFiller);
  }
  return surplus_words >= 0;
}

/// What a file that starts with this line is likely to be.
std::optional<std::string_view> other_kind(std::string_view line) {
  if (line.starts_with('{') || line.starts_with('[')) return "JSON";
  if (line.starts_with("JobID") || std::ranges::count(line, '|') > 2) return "sacct output";
  return std::nullopt;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Fills `cells` as far as it goes, and returns how many the line has. Empty ones at the end count
/// only that far.
std::size_t split_at(char separator, std::string_view line, std::span<std::string_view> cells) {
  std::size_t count = 0;
  std::size_t filled = 0;
  for (std::size_t begin = 0; begin <= line.size(); ++count) {
    const std::size_t end = std::min(line.size(), line.find(separator, begin));
    const std::string_view cell = trim(line.substr(begin, end - begin), " \t\"");
    if (count < cells.size()) cells[count] = cell;
    if (count < cells.size() || !cell.empty()) filled = count + 1;
    begin = end + 1;
  }
  return filled;
}

}  // namespace

struct SwfReader::Field {
  enum class Fraction { kRefuse, kRoundDown, kRoundUp };

  /// From 1, as the format's definition counts.
  std::size_t position;
  std::string_view name;
  std::int64_t most;
  Fraction fraction;
};

SwfReader::SwfReader(LineReader lines, Notify notify)
    : lines_(std::move(lines)), notify_(std::move(notify)) {}

std::optional<SwfRecord> SwfReader::next() {
  while (const auto line = lines_.next()) {
    const std::size_t fields = split(*line);
    if (fields == 0) {
      read_comment(*line);
    } else if (records_ == 0 && is_title(*line)) {
      pass_title(*line);
    } else {
      // A spreadsheet's extra column may as well be the first, and two records may have been
      // joined.
      if (records_ == 0 && fields > kFields && fields < 2 * kFields && !has_cells_)
        fields_ = fields;
      if (fields != fields_) reject_field_count(*line, fields);
      return parse();
    }
  }
  finish();
  return std::nullopt;
}

void SwfReader::read_comment(std::string_view text) {
  text = skip(text, " \t,;\"#");
  read_count(text, "MaxProcs", max_procs_);
  read_count(text, "MaxRecords", max_records_);
  read_count(text, "UnixStartTime", start_time_);
}

/// If `text` gives `key` a positive value, keeps the largest so far in `count`.
void SwfReader::read_count(std::string_view text, std::string_view key,
                           std::optional<std::uint64_t>& count) {
  if (!starts_with_any_case(text, key)) return;
  text = skip(text.substr(key.size()), kFiller);
  if (!text.starts_with(':') && !text.starts_with('=')) return;
  text = skip(text.substr(1), kFiller);

  // Prose may follow the number, but "1,024" is not 1, nor "4k" 4.
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const std::string_view rest(end, text.end());
  const bool goes_on = (rest.size() > 1 && absl::ascii_isdigit(rest[1])) ||
                       (!rest.empty() && std::isalpha(static_cast<unsigned char>(rest[0])) != 0);
  if (error == std::errc{} && !goes_on) {
    if (value > 0) count = std::max(value, count.value_or(0));
  } else if (!text.empty() && !text.starts_with("-1")) {
    notify_(fmt::format("{}:{}: {} is {}, which is not a plain number, and is ignored",
                        lines_.name(), lines_.line_number(), key, excerpt(text)));
  }
}

/// Returns the number of fields, which is 0 for a comment or an empty row.
std::size_t SwfReader::split(std::string_view line) {
  // Nearly every line is a record as the archive writes it.
  const std::size_t fields = split_at_blanks(line, cells_);
  if (fields == kFields && short_integer(cells_[0]) && absl::ascii_isdigit(cells_[1][0]))
    return fields;

  const std::string_view text = skip(line, " \t\"");
  if (text.starts_with(';') || is_hash_comment(text) || skip(text, kFiller).empty()) return 0;

  // What follows the first field separates them all.
  const std::string_view after = text.substr(std::min(text.size(), text.find_first_of(kFiller)));
  const std::string_view mark = skip(after, " \"").substr(0, 1);
  const bool quoted_tabs = mark == "\t" && after.starts_with('"');
  has_semicolons_ = mark == ";";
  has_cells_ = mark == "," || mark == ";" || quoted_tabs;
  if (has_cells_) return split_at(mark[0], line, cells_);
  return split_at_blanks(line.substr(0, line.find(';')), cells_);
}

void SwfReader::pass_title(std::string_view line) {
  if (titles_++ == 0) {
    first_title_ = skip(line, kBlanks);
    first_title_line_ = lines_.line_number();
  }
  if (titles_ > kMaxTitles) reject_kind();
}

SwfRecord SwfReader::parse() {
  using enum Field::Fraction;
  static constexpr Field kNumber{1, "job number", kMaxId, kRefuse};
  const std::string_view status = cells_[10];
  const SwfRecord record{
      .number = parse(kNumber),
      .submit = parse({2, "submit time", kMaxSeconds, kRoundDown}),
      .wait = parse({3, "wait time", kMaxSeconds, kRoundDown}),
      .run_time = parse({4, "run time", kMaxSeconds, kRoundUp}),
      .allocated_procs = parse({5, "allocated processors", kMaxProcs, kRoundUp}),
      .requested_procs = parse({8, "requested processors", kMaxProcs, kRoundUp}),
      .requested_time = parse({9, "requested time", kMaxSeconds, kRoundUp}),
      .user = parse({12, "user", kMaxId, kRefuse}),
      .group = parse({13, "group", kMaxId, kRefuse}),
      .is_partial = status.size() == 1 && status[0] >= '2' && status[0] <= '4',
  };
  if (record.number < 0) reject_field(kNumber, "which is negative; number the jobs from 1");
  ++records_;
  return record;
}

/// Eight digits are within every field's limit.
inline std::int64_t SwfReader::parse(const Field& field) {
  const auto value = short_integer(cells_[field.position - 1]);
  return value ? *value : parse_any_number(field);
}

std::int64_t SwfReader::parse_any_number(const Field& field) {
  const std::string_view text = cells_[field.position - 1];
  // Where spreadsheets separate cells with semicolons, a point groups thousands.
  if (has_semicolons_ && text.size() > 4 && text[text.size() - 4] == '.') {
    reject_field(field, "where the point may group thousands; save it in plain digits");
  }
  const std::optional<double> value = to_number(text);
  if (!value) reject_field(field, "not a number; write it in plain digits, or -1 if it is unknown");
  if (*value > static_cast<double>(field.most)) {
    reject_field(field, fmt::format("over the limit of {}; check its unit", field.most));
  }
  if (*value < 0) return -1;
  const double whole =
      field.fraction == Field::Fraction::kRoundUp ? std::ceil(*value) : std::floor(*value);
  if (whole != *value) {
    if (field.fraction == Field::Fraction::kRefuse)
      reject_field(field, "but must be a whole number");
    if (first_fraction_line_ == 0) first_fraction_line_ = lines_.line_number();
  }
  return static_cast<std::int64_t>(whole);
}

void SwfReader::reject_field_count(std::string_view line, std::size_t fields) {
  if (records_ == 0 && other_kind(first_title_)) reject_kind();
  const bool cut = fields < fields_ && lines_.stops_in_line();
  const std::string_view remedy =
      cut            ? "the file seems cut short, so copy it again or delete this line"
      : records_ > 0 ? "mend the line, or start it with ';' to make it a comment"
                     : "is this a Standard Workload Format file?";
  lines_.reject_line(fmt::format("{} has {} field{}, and an SWF record has {}; {}",
                                 excerpt(skip(line, kBlanks)), fields, fields == 1 ? "" : "s",
                                 fields_, remedy));
}

void SwfReader::reject_field(const Field& field, std::string_view problem) {
  lines_.reject_line(fmt::format("field {} ({}) is {}, {}", field.position, field.name,
                                 excerpt(cells_[field.position - 1]), problem));
}

void SwfReader::reject_kind() const {
  const auto other = other_kind(first_title_);
  const std::string kind = other ? fmt::format("looks like {}, not", *other) : "is not";
  throw InputError(fmt::format(
      "{}:{}: {} {} an SWF record; give a Standard Workload Format file, with {} numbers to a line",
      lines_.name(), first_title_line_, excerpt(first_title_), kind, kFields));
}

void SwfReader::finish() {
  if (records_ == 0 && titles_ > 0) reject_kind();
  if (records_ == 0) lines_.reject_file("has no job records, only comments or blank lines");
  if (titles_ > 0) {
    notify_(fmt::format(
        "{}:{}: passed over {} line{} of text above the records, from {}; fields are read in "
        "SWF's order",
        lines_.name(), first_title_line_, titles_, titles_ == 1 ? "" : "s", excerpt(first_title_)));
  }
  if (fields_ > kFields) {
    notify_(fmt::format("{}: its records have {} fields, and those after SWF's {} are not read",
                        lines_.name(), fields_, kFields));
  }
  if (max_records_ && *max_records_ > records_) {
    notify_(fmt::format("{}: has {} of its header's {} MaxRecords, so it was filtered or cut short",
                        lines_.name(), records_, *max_records_));
  }
  if (first_fraction_line_ > 0) {
    notify_(fmt::format(
        "{}:{}: fractions here and below are rounded, down in submit times and waits and else up",
        lines_.name(), first_fraction_line_));
  }
}

}  // namespace fairwarp
