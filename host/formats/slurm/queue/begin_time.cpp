#include "host/formats/slurm/queue/begin_time.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

using NamedDuration = std::pair<std::string_view, Duration>;
using std::chrono::days;
using std::chrono::hours;

constexpr auto kBeginUnits = std::to_array<NamedDuration>({{"seconds", Duration{1}},
                                                           {"minutes", std::chrono::minutes{1}},
                                                           {"hours", hours{1}},
                                                           {"days", days{1}},
                                                           {"weeks", days{7}}});

constexpr auto kNamedTimesOfDay = std::to_array<NamedDuration>({{"midnight", hours{0}},
                                                                {"elevenses", hours{11}},
                                                                {"noon", hours{12}},
                                                                {"fika", hours{15}},
                                                                {"teatime", hours{16}}});

/// `90`, `2hours` or `1day`.
std::optional<Duration> parse_begin_delay(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  for (const auto& [name, unit] : kBeginUnits) {
    if (name.starts_with(text.substr(digits))) {
      return unit * read_integer(text.substr(0, digits), 0, kMaxSeconds / unit.count());
    }
  }
  return std::nullopt;
}

std::optional<Duration> parse_begin_time_of_day(const std::string& text) {
  const auto* const named = std::ranges::find(kNamedTimesOfDay, text, &NamedDuration::first);
  if (named != kNamedTimesOfDay.end()) return named->second;
  for (const char* form : {"%H:%M", "%H:%M:%S", "%I%p", "%I:%M%p", "%I:%M:%S%p"}) {
    if (absl::Time time; absl::ParseTime(form, text, &time, nullptr)) {
      return Duration{absl::ToUnixSeconds(time)};
    }
  }
  return std::nullopt;
}

}  // namespace

Instant read_begin_time(std::string_view text, Instant now, const LocalTime& clock) {
  const std::string word = lower_case(text);
  const absl::CivilDay today =
      absl::ToCivilDay(absl::FromUnixSeconds(epoch_seconds(now)), clock.zone());
  const auto on = [&](absl::CivilDay day, Duration time) {
    return at_second(
        absl::ToUnixSeconds(absl::FromCivil(absl::CivilSecond(day) + time.count(), clock.zone())));
  };
  if (word == "now" || word == "today") return now;
  if (word == "tomorrow") return on(today + 1, Duration{0});
  if (word.starts_with("now+")) {
    if (const auto delay = parse_begin_delay(word.substr(4))) return now + *delay;
  } else if (const auto time = parse_begin_time_of_day(word)) {
    return on(on(today, *time) < now ? today + 1 : today, *time);
  } else if (const auto instant = clock.parse(text)) {
    return *instant;
  }
  throw InputError("expected a time such as now+2hours, 16:00, tomorrow or 2026-03-29T14:05");
}

}  // namespace fairwarp
