#include "scheduler/power/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/formats/slurm/values.hpp"
#include "host/jobs/request.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/lines/line_reader.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"

namespace fairwarp {
namespace {

constexpr double kMostWatts = 1e12;

std::string_view unit_of_power(std::string_view text) {
  return text.substr(text.find_last_of("0123456789.") + 1);
}

double read_watts(std::string_view text) {
  const std::string_view unit = unit_of_power(text);
  const std::string name = lower_case(trimmed(unit));
  const double scale = name == "kw"                  ? 1e3
                       : name == "mw"                ? 1e6
                       : name == "w" || name.empty() ? 1
                                                     : 0;
  if (scale == 0 || unit.size() == text.size()) {
    throw InputError(
        fmt::format("expected a power such as 450W or 1.2kW, but found {}", excerpt(text)));
  }
  const double watts = scale * read_real(text.substr(0, text.size() - unit.size()));
  if (watts > kMostWatts) throw InputError("expected at most a terawatt");
  return watts;
}

}  // namespace

PowerRule read_power_rule(std::string_view text) {
  static const KeyTable<PowerRule> keys("there is no {quoted}; try {nearest}",
                                        {{"idle", &PowerRule::idle, read_watts},
                                         {"busy", &PowerRule::busy, read_watts},
                                         {"off", &PowerRule::off, read_watts},
                                         {"gpu_idle gpu-idle", &PowerRule::gpu_idle, read_watts},
                                         {"gpu_busy gpu-busy", &PowerRule::gpu_busy, read_watts}});
  const std::size_t colon = text.find(':');
  PowerRule rule{.nodes = colon == text.npos ? "all" : std::string(trimmed(text.substr(0, colon))),
                 .idle = NAN,
                 .busy = NAN};
  for (const std::string_view item : read_list(text.substr(colon + 1))) {
    const std::size_t equals = item.find('=');
    if (equals == item.npos)
      throw InputError(fmt::format(
          "expected NAME=WATTS, but found {}; try 'all: idle=120, busy=450'", excerpt(item)));
    keys.set(rule, trimmed(item.substr(0, equals)), trimmed(item.substr(equals + 1)));
  }
  if (std::isnan(rule.idle + rule.busy))
    throw InputError("expected both idle and busy, as in 'all: idle=120, busy=450'");
  if (rule.off > rule.idle || rule.idle > rule.busy || rule.gpu_idle > rule.gpu_busy) {
    throw InputError("expected off, idle and busy to rise in that order");
  }
  return rule;
}

std::optional<double> read_power_cap(std::string_view text) {
  if (is_blank(text) || is_unlimited(text)) return std::nullopt;
  if (unit_of_power(text).empty())
    throw InputError("expected a power with its unit, such as 250kW");
  return read_watts(text);
}

Duration read_resume_time(std::string_view text) {
  const bool is_bare = text.find_first_not_of("0123456789") == text.npos;
  return read_duration(std::string(text) + (is_bare ? "s" : ""));
}

Duration read_suspend_time(std::string_view text) {
  return is_blank(text) || is_unlimited(text) ? kUnlimitedTime : read_resume_time(text);
}

std::vector<Setting> settings_of(const PowerSettings& power) {
  std::vector<Setting> lines;
  lines.reserve(power.rules.size());
  for (const auto& [nodes, idle, busy, off, gpu_idle, gpu_busy] : power.rules) {
    lines.push_back({"power", fmt::format("{}: idle={}, busy={}, off={}, gpu_idle={}, gpu_busy={}",
                                          nodes, idle, busy, off, gpu_idle, gpu_busy)});
  }
  if (power.cap_watts) lines.push_back({"power-cap", fmt::format("{}W", *power.cap_watts)});
  if (!power.price.empty()) lines.push_back({"price", power.price});
  if (!power.carbon.empty()) lines.push_back({"carbon", power.carbon});
  const auto add_time = [&](const char* key, std::optional<Duration> time) {
    if (time)
      lines.push_back({key, time == kUnlimitedTime ? "INFINITE" : std::to_string(time->count())});
  };
  add_time("SuspendTime", power.suspend_time);
  add_time("ResumeTimeout", power.resume_time);
  const auto add_names = [&](const char* key, const std::optional<std::string>& names) {
    if (names) lines.push_back({key, names->empty() ? "none" : *names});
  };
  add_names("SuspendExcNodes", power.awake_nodes);
  add_names("SuspendExcParts", power.awake_partitions);
  return lines;
}

}  // namespace fairwarp
