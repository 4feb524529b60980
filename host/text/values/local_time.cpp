#include "host/text/values/local_time.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp {
namespace {

/// The start of the year 10000.
constexpr std::int64_t kEndOfTime = 253'402'300'800;

std::optional<Instant> checked_instant(std::int64_t seconds) {
  return seconds >= 0 && seconds < kEndOfTime ? std::optional(at_second(seconds)) : std::nullopt;
}

/// Slurm's own form, 2026-03-29T14:05:00. A queue has several in each of its many jobs, and the
/// general parser takes several times as long.
std::optional<absl::CivilSecond> parse_full_stamp(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00T00:00:00";
  if (text.size() != kForm.size()) return std::nullopt;
  std::array<int, 6> parts{};
  for (std::size_t at = 0, part = 0; at < kForm.size(); ++at) {
    if (kForm[at] == '0' ? text[at] < '0' || text[at] > '9' : text[at] != kForm[at]) {
      return std::nullopt;
    }
    if (kForm[at] == '0') {
      parts[part] = parts[part] * 10 + (text[at] - '0');
    } else {
      ++part;
    }
  }
  const absl::CivilSecond time(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]);
  // A part that is out of range has been carried over.
  const bool is_exact = time.month() == parts[1] && time.day() == parts[2] &&
                        time.hour() == parts[3] && time.minute() == parts[4];
  return is_exact ? std::optional(time) : std::nullopt;
}

}  // namespace

LocalTime::LocalTime(const std::string& zone) {
  if (!absl::LoadTimeZone(zone, &zone_)) {
    throw InputError(
        fmt::format("there is no time zone {}; try UTC or Europe/Amsterdam", excerpt(zone)));
  }
}

std::optional<Instant> LocalTime::parse(std::string_view text) const {
  if (const auto time = parse_full_stamp(text)) {
    return checked_instant(absl::ToUnixSeconds(zone_.At(*time).pre));
  }
  std::string spelled(text);
  if (std::int64_t seconds = 0; absl::SimpleAtoi(spelled, &seconds)) {
    return checked_instant(seconds);
  }
  constexpr std::size_t kDateLength = std::size("2026-03-29") - 1;
  std::ranges::replace(spelled, '/', '-');
  if (spelled.size() > kDateLength && spelled[kDateLength] == ' ') spelled[kDateLength] = 'T';
  for (const char* form : {"%E4Y-%m-%d%ET%H:%M:%E*S", "%E4Y-%m-%d%ET%H:%M:%E*S%Ez",
                           "%E4Y-%m-%d%ET%H:%M", "%E4Y-%m-%d%ET%H:%M%Ez", "%E4Y-%m-%d"}) {
    if (absl::Time time; absl::ParseTime(form, spelled, zone_, &time, nullptr)) {
      return checked_instant(absl::ToUnixSeconds(time));
    }
  }
  return std::nullopt;
}

std::string LocalTime::format(Instant instant) const {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%S", absl::FromUnixSeconds(epoch_seconds(instant)),
                          zone_);
}

}  // namespace fairwarp
