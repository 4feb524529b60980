#include "scheduler/simulation/scenarios/durations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Any beginning of a unit's name stands for it.
std::optional<double> seconds_in(std::string_view unit) {
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, double>>({{"seconds", 1},
                                                          {"secs", 1},
                                                          {"minutes", 60},
                                                          {"mins", 60},
                                                          {"hours", 3'600},
                                                          {"hrs", 3'600},
                                                          {"days", 86'400},
                                                          {"weeks", 604'800},
                                                          {"years", 31'536'000}});
  for (const auto& [name, seconds] : kUnits) {
    if (!unit.empty() && name.starts_with(lower_case(unit))) return seconds;
  }
  return std::nullopt;
}

std::optional<double> seconds_of(std::string_view text) {
  if (text == "0") return 0;
  if (text.find_first_of(":-") != std::string_view::npos) {
    const std::optional<Duration> duration = parse_slurm_duration(text);
    return duration ? std::optional(static_cast<double>(duration->count())) : std::nullopt;
  }
  double total = 0;
  do {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    text.remove_prefix(end - text.data());
    const std::string_view unit = text.substr(0, text.find_first_of("0123456789"));
    const std::optional<double> seconds = seconds_in(trimmed(unit));
    if (error != std::errc{} || std::isnan(number) || !seconds) return std::nullopt;
    total += number * *seconds;
    text.remove_prefix(unit.size());
  } while (!text.empty());
  return total;
}

}  // namespace

Duration read_duration(std::string_view text) {
  const std::optional<double> seconds = seconds_of(trimmed(text));
  if (!seconds) {
    throw InputError(fmt::format(
        "expected a time with its unit, such as 90s, 30m, 4h, 2d or 4:00:00, but found {}",
        excerpt(text)));
  }
  if (*seconds > static_cast<double>(kMaxSeconds)) {
    throw InputError(fmt::format("{} is over the limit of 136 years", excerpt(text)));
  }
  return Duration{std::llround(*seconds)};
}

}  // namespace fairwarp
