#pragma once

// The parameters of maui.cfg that hold for the whole cluster.

#include <span>
#include <string_view>

#include "scheduler/maui/config/settings.hpp"

namespace fairwarp::maui {

struct ParameterRule {
  std::string_view name;
  /// Maui 3.3.1's.
  std::string_view usual;
  /// Throws InputError with what it expected. Returns what the user should know, or nothing.
  std::string_view (*apply)(const Parameter&, Settings&);
};

/// All but the weights and caps.
std::span<const ParameterRule> parameter_rules();

/// Returns false if it names no weight or cap.
bool apply_weight(const Parameter& parameter, PriorityRules& rules);

/// What Maui 3.3.1 calls a parameter that its guide or an older release spells otherwise, or empty.
std::string_view present_name_of(std::string_view name);

/// Whether it is about hosts, logs and such, and cannot change a schedule.
bool is_housekeeping(std::string_view name);

}  // namespace fairwarp::maui
