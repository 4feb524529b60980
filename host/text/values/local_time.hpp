#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// Reads and writes times as a site's clocks show them.
class LocalTime {
 public:
  /// Takes a name such as Europe/Amsterdam. Throws InputError for one that is not known.
  explicit LocalTime(const std::string& zone);

  /// Epoch seconds, or ISO 8601 with or without seconds or an offset, or a date alone. A space may
  /// stand for the T, and slashes for the dashes. A time that came twice is the first.
  std::optional<Instant> parse(std::string_view text) const;
  /// 2026-03-29T14:05:00
  std::string format(Instant instant) const;

  const absl::TimeZone& zone() const { return zone_; }

 private:
  absl::TimeZone zone_;
};

}  // namespace fairwarp
