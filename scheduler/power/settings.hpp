#pragma once

// What a scenario says of power. Its readers throw InputError with what they expected.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/setting.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

/// The watts of some nodes.
struct PowerRule {
  /// `all`, a partition or a host list.
  std::string nodes;
  /// Of a node without its GPUs: with no job, with all its CPUs held, and switched off.
  double idle = 0;
  double busy = 0;
  double off = 0;
  /// Of each GPU.
  double gpu_idle = 0;
  double gpu_busy = 0;

  bool operator==(const PowerRule&) const = default;
};

struct PowerSettings {
  /// A later one goes before an earlier.
  std::vector<PowerRule> rules;
  std::optional<double> cap_watts;
  /// As read_tariff() takes them.
  std::string price;
  std::string carbon;

  // Slurm's power saving. What is absent is the site's.
  /// SuspendTime, or kUnlimitedTime.
  std::optional<Duration> suspend_time;
  std::optional<Duration> resume_time;
  /// SuspendExcNodes and SuspendExcParts.
  std::optional<std::string> awake_nodes;
  std::optional<std::string> awake_partitions;

  bool operator==(const PowerSettings&) const = default;
};

/// `gpu[01-04]: idle=300, busy=0.7kW, gpu_idle=50, gpu_busy=400`. Without a colon it is for all.
PowerRule read_power_rule(std::string_view text);
/// `250kW`, or `none`.
std::optional<double> read_power_cap(std::string_view text);
/// Seconds as in slurm.conf, a time with its unit, or INFINITE.
Duration read_suspend_time(std::string_view text);
Duration read_resume_time(std::string_view text);

/// The lines of a scenario that give these again.
std::vector<Setting> settings_of(const PowerSettings& power);

}  // namespace fairwarp
