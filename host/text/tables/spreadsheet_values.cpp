#include "host/text/tables/spreadsheet_values.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/civil_time.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using std::chrono::sys_days;

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});

/// Whether the mark parts the digits into thousands.
bool groups_thousands(const std::string& digits, char mark) {
  const std::vector<std::string> groups = absl::StrSplit(digits, mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](const std::string& group) { return group.size() == 3; });
}

/// Returns 0 if the word is not a number.
unsigned date_number(const std::string& word) {
  unsigned number = 0;
  return absl::SimpleAtoi(word, &number) ? number : 0;
}

/// Returns 0 if the word names no month.
unsigned month_named(const std::string& word) {
  const auto* const found = std::ranges::find_if(kMonthNames, [&](std::string_view name) {
    return word.size() >= 3 && name.starts_with(word);
  });
  return found == kMonthNames.end() ? 0 : static_cast<unsigned>(found - kMonthNames.begin() + 1);
}

std::optional<sys_days> calendar_day(const std::string& year_word, unsigned month, unsigned day) {
  const unsigned year = date_number(year_word) + (year_word.size() == 2 ? 2'000 : 0);
  if (year < 1'900 || year > 9'999 || month > 12 || day > 31) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / std::chrono::month(month) / std::chrono::day(day);
  return date.ok() ? std::optional(sys_days(date)) : std::nullopt;
}

std::optional<sys_days> day_of_digits(const std::string& digits) {
  constexpr sys_days kSpreadsheetEpoch = std::chrono::year(1899) / 12 / 30;
  const unsigned number = date_number(digits);
  if (digits.size() == 5 && number != 0) return kSpreadsheetEpoch + std::chrono::days{number};
  if (digits.size() != 8) return std::nullopt;
  return calendar_day(digits.substr(0, 4), number / 100 % 100, number % 100);
}

WrittenDay day_of_words(const std::vector<std::string>& words, bool has_dots) {
  const auto certain = [](std::optional<sys_days> day) { return WrittenDay{day, day}; };
  if (words.size() == 1) return certain(day_of_digits(words[0]));
  if (words.size() != 3) return {};
  const unsigned first = date_number(words[0]);
  const unsigned second = std::max(date_number(words[1]), month_named(words[1]));
  if (const unsigned month = month_named(words[0])) {
    return certain(calendar_day(words[2], month, date_number(words[1])));
  }
  if (words[0].size() == 4) return certain(calendar_day(words[0], second, date_number(words[2])));
  const auto day_first = calendar_day(words[2], second, first);
  // Nobody puts dots between a month and a day.
  if (has_dots || month_named(words[1]) != 0) return certain(day_first);
  return {day_first, calendar_day(words[2], first, second)};
}

WrittenDay parse_written_day(const std::string& date) {
  return day_of_words(absl::StrSplit(date, absl::ByAnyChar(" ,./-"), absl::SkipEmpty()),
                      date.find('.') != std::string::npos);
}

}  // namespace

std::string plain_figure(std::string_view text) {
  if (text.starts_with('-') && !text.starts_with("--")) return '-' + plain_figure(text.substr(1));
  // Blanks and apostrophes only ever group digits. The single bytes are Windows-1252's.
  std::string digits = absl::StrReplaceAll(
      std::string(text), {{"\xA0", " "}, {"'", " "}, {"\u2019", " "}, {"\x92", " "}});
  const std::size_t first = digits.find_first_of("., ");
  if (first == digits.npos || digits.find_first_not_of("0123456789.,Ee+- ") != digits.npos) {
    return std::string(text);
  }
  const char mark = digits[first];
  const std::size_t other = digits.find_first_not_of(std::string("0123456789") + mark);
  const bool has_exponent = other != digits.npos && digits[other] != '.' && digits[other] != ',';
  if (!has_exponent && groups_thousands(digits.substr(0, other), mark)) {
    if (mark == '.' && other == digits.npos && first == digits.rfind('.')) {
      throw InputError("the dot may mark decimals or thousands; leave it out, or add a decimal");
    }
    std::erase(digits, mark);
  }
  std::ranges::replace(digits, ',', '.');
  if (double number = 0; !absl::SimpleAtod(digits, &number)) return std::string(text);
  const std::size_t last = digits.find_last_not_of('0');
  return last != digits.npos && last > 0 && digits[last] == '.' ? digits.substr(0, last) : digits;
}

std::string with_decimal_point(std::string_view text) {
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  return number;
}

WrittenDay read_written_day(std::string_view text) {
  std::string date = lower_case(text);
  if (const std::size_t colon = date.find(':'); colon != std::string::npos) {
    date.resize(std::min(date.find_last_of(" t", colon), colon));
  }
  const WrittenDay day = parse_written_day(date);
  if (!day.day_first && !day.month_first) throw InputError("expected a date, such as 2026-03-29");
  return day;
}

std::optional<Duration> parse_time_of_day(std::string_view text) {
  const bool is_late = text.size() > 2 && same_word(text.substr(text.size() - 2), "pm");
  const bool is_early = text.size() > 2 && same_word(text.substr(text.size() - 2), "am");
  std::string clock(trimmed(text.substr(0, text.size() - (is_late || is_early ? 2 : 0))));
  if (std::ranges::count(clock, ':') == 1) clock += ":00";
  const std::optional<Duration> time = parse_slurm_duration("0-" + clock);
  constexpr Duration kHalfDay = std::chrono::hours{12};
  if (!time || clock.find(':') == clock.npos || *time >= 2 * kHalfDay) return std::nullopt;
  if (!is_late && !is_early) return time;
  return *time % kHalfDay + (is_late ? kHalfDay : Duration{0});
}

void DateOrder::learn(const WrittenDay& day) {
  may_be_day_first_ = may_be_day_first_ && day.day_first;
  may_be_month_first_ = may_be_month_first_ && day.month_first;
  if (!may_be_day_first_ && !may_be_month_first_) {
    throw InputError(
        "some dates put the day first and others the month; put the year first, as in 2026-03-29");
  }
}

bool DateOrder::is_ambiguous(const WrittenDay& day) const {
  return may_be_day_first_ && may_be_month_first_ && day.day_first && day.month_first &&
         day.day_first != day.month_first;
}

sys_days DateOrder::day_of(const WrittenDay& day) const {
  if (is_ambiguous(day)) {
    throw InputError(
        "the day or the month may come first, and no other date tells; put the year first, as in "
        "2026-03-29");
  }
  return (may_be_day_first_ && day.day_first ? day.day_first : day.month_first)
      .value_or(sys_days{});
}

std::string WrittenTime::stamp(const DateOrder& order) const {
  const Duration since_epoch = order.day_of(day).time_since_epoch() + since_midnight;
  return absl::FormatCivilTime(absl::CivilSecond() + since_epoch.count());
}

std::optional<WrittenTime> parse_written_time(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t blank = text.find_last_of(" T", colon);
  if (colon == text.npos || blank == text.npos) return std::nullopt;
  const WrittenDay day = parse_written_day(lower_case(text.substr(0, blank)));
  const std::optional<Duration> time = parse_time_of_day(text.substr(blank + 1));
  if (!time || (!day.day_first && !day.month_first)) return std::nullopt;
  return WrittenTime{day, *time};
}

}  // namespace fairwarp
