#include "host/text/values/slurm_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace fairwarp {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

struct Spelling {
  std::string_view separators;
  std::array<Duration, 4> units;
};

constexpr std::array kSpellings{
    Spelling{"", {minutes{1}}},
    Spelling{":", {minutes{1}, Duration{1}}},
    Spelling{"::", {hours{1}, minutes{1}, Duration{1}}},
    Spelling{"-", {days{1}, hours{1}}},
    Spelling{"-:", {days{1}, hours{1}, minutes{1}}},
    Spelling{"-::", {days{1}, hours{1}, minutes{1}, Duration{1}}},
};

std::optional<Duration> parse_as(const Spelling& spelling, std::string_view text) {
  Duration total{0};
  for (std::size_t field = 0;; ++field) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{}) return std::nullopt;
    total += spelling.units[field] * number;
    text.remove_prefix(end - text.data());
    if (field == spelling.separators.size()) break;
    if (!text.starts_with(spelling.separators[field])) return std::nullopt;
    text.remove_prefix(1);
  }
  return text.empty() ? std::optional(total) : std::nullopt;
}

}  // namespace

std::optional<Duration> parse_slurm_duration(std::string_view text) {
  for (const Spelling& spelling : kSpellings) {
    if (const auto duration = parse_as(spelling, text)) return duration;
  }
  return std::nullopt;
}

std::string format_slurm_duration(Duration duration) {
  const std::int64_t whole_days = duration / days{1};
  const std::chrono::hh_mm_ss rest(duration % days{1});
  return fmt::format("{}{:02}:{:02}:{:02}", whole_days > 0 ? fmt::format("{}-", whole_days) : "",
                     rest.hours().count(), rest.minutes().count(), rest.seconds().count());
}

std::string format_short_duration(Duration duration) {
  const std::string text = format_slurm_duration(duration);
  return text.substr(std::min(text.find_first_not_of("0:"), text.size() - std::size("0:00") + 1));
}

}  // namespace fairwarp
