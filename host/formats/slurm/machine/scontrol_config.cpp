#include "host/formats/slurm/machine/scontrol_config.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kConfigTitle = "Configuration data as of ";

bool is_shown_as_unset(std::string_view key, std::string_view value) {
  // Slurm asks for this one, even as NONE, when usage does not decay.
  if (key == "PriorityUsageResetPeriod") return false;
  const bool is_memory = key.starts_with("DefMemPer") || key.starts_with("MaxMemPer");
  return is_blank(value) || value.starts_with("(null") || (is_memory && is_unlimited(value));
}

/// "30 sec" is 30.
std::string_view without_shown_unit(std::string_view value) {
  const std::size_t end = value.find_first_not_of("0123456789");
  return end != std::string_view::npos && value[end] == ' ' ? value.substr(0, end) : value;
}

/// Of DefMemPerCPU and DefMemPerNode only one is shown, and the defaults for GPUs share a line.
std::string shown_under(std::string_view key) {
  const std::string name = lower_case(key);
  if (name == "defcpupergpu" || name == "defmempergpu") return "jobdefaults";
  if (name == "defmempercpu") return "defmempernode";
  return name == "maxmempercpu" ? "maxmempernode" : name;
}

}  // namespace

bool ShownConfig::covers(std::string_view key) const {
  return keys.contains(shown_under(key));
}

ShownConfig read_scontrol_config(const std::filesystem::path& path, const LocalTime& clock) {
  LineReader reader(path);
  ShownConfig config;
  while (const auto whole_line = reader.next()) {
    const std::string_view line = trimmed(*whole_line);
    // The sections that follow are other files, such as cgroup.conf.
    if (line.ends_with(" Configuration:") && !config.settings.empty()) break;
    if (line.starts_with(kConfigTitle))
      config.shown_at = clock.parse(line.substr(kConfigTitle.size()));

    const std::size_t equals = line.find('=');
    const std::string_view key = trimmed(line.substr(0, equals));
    if (equals == std::string_view::npos || key.find(' ') != std::string_view::npos) continue;
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (key == "SLURM_VERSION") config.version = value;
    // Names such as BOOT_TIME are facts, not settings.
    if (key.find('_') != std::string_view::npos) continue;
    const std::string name(key.substr(0, key.find('[')));
    config.keys.insert(shown_under(name));
    if (is_shown_as_unset(key, value)) continue;
    const FileLine origin{reader.name(), reader.line_number()};
    if (key != "JobDefaults") {
      config.settings.push_back({name, std::string(without_shown_unit(value)), origin});
      continue;
    }
    for (const std::string_view item : read_list(value)) {
      const std::size_t mark = item.find('=');
      config.settings.push_back(
          {std::string(item.substr(0, mark)), std::string(item.substr(mark + 1)), origin});
    }
  }
  if (config.settings.empty() && config.version.empty()) {
    reader.reject_file("has no settings; make it with `scontrol show config`");
  }
  return config;
}

}  // namespace fairwarp
