#pragma once

#include <string_view>

#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// The value of `--begin`: `now+2hours`, `16:00`, `4pm`, `noon`, `tomorrow` or a date and time. A
/// time of day is the next one. Throws InputError with what it expected.
Instant read_begin_time(std::string_view text, Instant now, const LocalTime& clock);

}  // namespace fairwarp
