#pragma once

// Numbers and dates as people type them and spreadsheets save them. A reader throws InputError with
// what it expected; its caller adds the place and the value.

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// A number without the marks that group its digits, and with a point for its decimals. It is for
/// counts, so `1,024` has no decimals, `16,0` is 16, and `300.000` is ambiguous. Text that is no
/// such number comes back as it is.
std::string plain_figure(std::string_view text);

/// A reader of plain numbers, such as read_count, for a cell that a spreadsheet may have saved.
template <auto read>
auto read_figure(std::string_view text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return std::ranges::all_of(text, is_digit) ? read(text) : read(plain_figure(text));
}

/// For a factor or a fraction, in which a comma can only mark decimals.
std::string with_decimal_point(std::string_view text);

/// A day as written, which for `01/02/2026` is one of two.
struct WrittenDay {
  std::optional<std::chrono::sys_days> day_first;
  std::optional<std::chrono::sys_days> month_first;
};

/// Whether a table's dates have the day or the month first. All of them must agree.
class DateOrder {
 public:
  /// Rules out an order in which this is no date. Throws InputError if that leaves none.
  void learn(const WrittenDay& day);
  /// Whether it is not yet known which of two days this is.
  bool is_ambiguous(const WrittenDay& day) const;
  /// Throws InputError if the day is ambiguous.
  std::chrono::sys_days day_of(const WrittenDay& day) const;

 private:
  bool may_be_day_first_ = true;
  bool may_be_month_first_ = true;
};

/// `2026-03-29`, `20260329`, `29/03/2026`, `3/29/26`, `29.3.2026`, `29 Mar 2026`, `March 29, 2026`
/// or a spreadsheet's serial number. A time of day after it is ignored.
WrittenDay read_written_day(std::string_view text);

/// `14:05`, `14:05:00` or `2:05:00 PM`, as the time since midnight.
std::optional<Duration> parse_time_of_day(std::string_view text);

struct WrittenTime {
  WrittenDay day;
  Duration since_midnight;

  /// As `2026-03-29T14:05:00`. Throws InputError if it may be either of two days.
  std::string stamp(const DateOrder& order = {}) const;
};

/// A day as read_written_day() takes it, a blank, and a time of day.
std::optional<WrittenTime> parse_written_time(std::string_view text);

}  // namespace fairwarp
