#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// What a kilowatt-hour costs over time, in money or in grams of CO2.
struct Tariff {
  struct Step {
    /// Since the epoch, or since midnight.
    Duration from;
    double value;
  };

  /// Rising. Each holds until the next, and the first from the beginning of time or else from the
  /// day's last. None is no tariff.
  std::vector<Step> steps;
  /// Whether the steps come again every day.
  bool is_daily = false;

  struct Rate {
    double value;
    Instant until;
  };
  Rate at(Instant time, const LocalTime& clock) const;
};

/// Reads a number, or else the table of that name, which has the columns `time` and `column`. Its
/// times are all moments or all times of day. Empty text is no tariff. Throws InputError.
Tariff read_tariff(const std::string& text, std::string_view column, const LocalTime& clock);

}  // namespace fairwarp
