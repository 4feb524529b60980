#include "apps/cli/output/units.hpp"

#include <fmt/format.h>

#include <cmath>

namespace fairwarp {

std::string readable_time(Duration time) {
  using namespace std::chrono_literals;
  const auto seconds = static_cast<double>(time.count());
  if (time < 2min) return fmt::format("{} s", time.count());
  if (time < 2h) return fmt::format("{:.0f} min", seconds / 60);
  if (time < 48h) return fmt::format("{:.1f} h", seconds / 3'600);
  return fmt::format("{:.1f} days", seconds / 86'400);
}

std::string readable(double value, Unit unit) {
  if (std::isnan(value)) return "-";
  if (unit == Unit::kSeconds) return readable_time(Duration{std::llround(value)});
  if (unit == Unit::kShare) return fmt::format("{:.1f}%", 100 * value);
  const bool is_whole = value == std::round(value) || std::abs(value) >= 100;
  return fmt::format("{:.{}f}", value, is_whole ? 0 : 2);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace fairwarp
