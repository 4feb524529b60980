#include "scheduler/slurm/priority/usage_reset.hpp"

#include <absl/time/civil_time.h>

namespace fairwarp::slurm {

Interval between_resets(ResetPeriod period, const LocalTime& clock, Instant time) {
  const absl::CivilDay day =
      absl::ToCivilDay(absl::FromUnixSeconds(epoch_seconds(time)), clock.zone());
  const absl::CivilMonth month(day);
  const auto span = [&](auto first, int length) {
    const auto midnight = [&](absl::CivilSecond civil) {
      return at_second(absl::ToUnixSeconds(absl::FromCivil(civil, clock.zone())));
    };
    return Interval{midnight(first), midnight(first + length)};
  };
  switch (period) {
    case ResetPeriod::kDaily: return span(day, 1);
    case ResetPeriod::kWeekly: return span(absl::PrevWeekday(day + 1, absl::Weekday::sunday), 7);
    case ResetPeriod::kMonthly: return span(month, 1);
    case ResetPeriod::kQuarterly: return span(month - (month.month() - 1) % 3, 3);
    case ResetPeriod::kYearly: return span(absl::CivilYear(day), 1);
    case ResetPeriod::kNone:
    case ResetPeriod::kNow: break;
  }
  return {Instant{}, kNever};
}

}  // namespace fairwarp::slurm
