#include "host/formats/history/sacct_values.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// March 1973. A smaller number with a fraction is a spreadsheet's count of days.
constexpr double kEarliestEpochFraction = 1e8;

struct StateName {
  std::string_view name;
  std::string_view abbreviation;
  SacctState state;
};

constexpr auto kSacctStates = std::to_array<StateName>({
    {"COMPLETED", "CD", SacctState::kCompleted},
    {"FAILED", "F", SacctState::kFailed},
    {"CANCELLED", "CA", SacctState::kCancelled},
    {"TIMEOUT", "TO", SacctState::kTimeout},
    {"PENDING", "PD", SacctState::kPending},
    {"RUNNING", "R", SacctState::kRunning},
    {"OUT_OF_MEMORY", "OOM", SacctState::kFailed},
    {"REQUEUED", "RQ", SacctState::kInterrupted},
    {"PREEMPTED", "PR", SacctState::kInterrupted},
    {"NODE_FAIL", "NF", SacctState::kInterrupted},
    {"RESIZING", "RS", SacctState::kResized},
    {"BOOT_FAIL", "BF", SacctState::kInterrupted},
    {"LAUNCH_FAILED", "LF", SacctState::kInterrupted},
    {"DEADLINE", "DL", SacctState::kCancelled},
    {"REVOKED", "RV", SacctState::kCancelled},
    {"SUSPENDED", "S", SacctState::kRunning},
    {"STOPPED", "ST", SacctState::kRunning},
    {"COMPLETING", "CG", SacctState::kRunning},
    {"CONFIGURING", "CF", SacctState::kRunning},
    {"REQUEUE_HOLD", "RH", SacctState::kPending},
    {"RESV_DEL_HOLD", "RD", SacctState::kPending},
    {"SPECIAL_EXIT", "SE", SacctState::kPending},
});

/// Takes digits off the front of `text`.
std::optional<std::uint32_t> take_whole_number(std::string_view& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<double> plain_number(std::string_view text) {
  std::string_view rest = text;
  if (const auto whole = take_whole_number(rest); !whole || rest.empty()) return whole;
  double number = 0;
  const bool is_read = text.find(':') == std::string_view::npos &&
                       absl::SimpleAtod({text.data(), text.size()}, &number);
  return is_read ? std::optional(number) : std::nullopt;
}

/// Epoch seconds with a fraction or an exponent.
std::optional<Instant> time_of_number(std::string_view text, double seconds) {
  if (seconds < kEarliestEpochFraction) {
    throw InputError(
        "it may be seconds or a spreadsheet's count of days; format the column as yyyy-mm-dd "
        "hh:mm:ss, or give whole seconds");
  }
  if (text.find_first_of("Ee") < std::size("1.772409600") - 1 && text.find('E') != text.npos) {
    throw InputError("a spreadsheet has rounded it; format the column to show every digit");
  }
  if (seconds >= kMaxSeconds) return std::nullopt;
  return at_second(static_cast<std::int64_t>(seconds));
}

/// As pandas writes it, `1 days 02:00:00`, or Python, or a spreadsheet that took it for a time.
std::optional<Duration> parse_worded_duration(std::string_view text) {
  if (text.ends_with('M')) return parse_time_of_day(text);
  return parse_slurm_duration(absl::StrReplaceAll(
      std::string(text), {{" days, ", "-"}, {" day, ", "-"}, {" days ", "-"}, {" day ", "-"}}));
}

/// Such as 0.041667, which is an hour to a spreadsheet.
bool is_like_part_of_day(std::string_view text) {
  return text.starts_with("0.") && text.find_last_not_of('0') >= std::size("0.0000") - 1;
}

}  // namespace

std::optional<SacctJobId> parse_sacct_job_id(std::string_view text) {
  const std::optional<std::uint32_t> number = take_whole_number(text);
  if (!number) return std::nullopt;
  SacctJobId id{.number = *number};
  if (text.starts_with("_[")) {
    const std::size_t close = text.find(']');
    if (close == std::string_view::npos) {
      text.remove_prefix(2);
      return SacctJobId{.number = *number, .task = take_whole_number(text), .is_cut = true};
    }
    id.tasks = text.substr(2, close - 2);
    text.remove_prefix(close + 1);
  } else if (text.starts_with('_') || text.starts_with('+')) {
    const bool is_heterogeneous = text.front() == '+';
    text.remove_prefix(1);
    id.task = take_whole_number(text);
    if (!id.task) return std::nullopt;
    if (is_heterogeneous) {
      id.number += *id.task;
      id.component.swap(id.task);
    }
  }
  id.is_step = text.starts_with('.');
  return id.is_step || text.empty() ? std::optional(id) : std::nullopt;
}

std::optional<SacctState> parse_sacct_state(std::string_view text) {
  const bool is_cut = text.ends_with('+');
  text = text.substr(0, std::min(text.find(' '), text.size() - (is_cut ? 1 : 0)));
  for (const auto& [name, abbreviation, state] : kSacctStates) {
    if (text == name) return state;
  }
  for (const auto& [name, abbreviation, state] : kSacctStates) {
    const std::string_view shown = is_cut ? name.substr(0, text.size()) : name;
    if (!text.empty() && (same_word(text, shown) || same_word(text, abbreviation))) return state;
  }
  return std::nullopt;
}

bool is_unknown_value(std::string_view text) {
  if (text.empty()) return true;
  if (text.front() >= '0' && text.front() <= '9') return false;
  return is_blank(text) || same_word(text, "INVALID") || same_word(text, "NaN") ||
         same_word(text, "NaT") || same_word(text, "NA") || same_word(text, "null");
}

Instant read_sacct_time(std::string_view text, const LocalTime& clock) {
  std::optional<Instant> time = clock.parse(text);
  if (!time) {
    if (const auto seconds = plain_number(text)) {
      time = time_of_number(text, *seconds);
    } else if (const auto written = parse_written_time(text)) {
      time = clock.parse(written->stamp());
    }
  }
  if (time && epoch_seconds(*time) < kMaxSeconds) return *time;
  throw InputError("expected epoch seconds or a time such as 2026-03-29T14:05:00, before 2106");
}

Duration read_sacct_duration(std::string_view text, Duration unit) {
  double seconds = -1;
  if (const auto number = plain_number(text)) {
    if (is_like_part_of_day(text)) {
      throw InputError("it may be a spreadsheet's part of a day; format the column as [h]:mm:ss");
    }
    seconds = std::ceil(*number * static_cast<double>(unit.count()));
  } else if (const auto time = parse_slurm_duration(text)) {
    seconds = static_cast<double>(time->count());
  } else if (const auto worded = parse_worded_duration(text)) {
    seconds = static_cast<double>(worded->count());
  }
  if (seconds >= 0 && seconds < kMaxSeconds) return Duration{static_cast<std::int64_t>(seconds)};
  throw InputError(fmt::format("expected [days-]hh:mm:ss or a number of {}, under 136 years",
                               unit == Duration{1} ? "seconds" : "minutes"));
}

}  // namespace fairwarp
