#include "scheduler/slurm/backfill/license_plan.hpp"

#include <algorithm>
#include <iterator>

namespace fairwarp::slurm {

bool LicensePlan::concerns(const TresAmounts& tres) const {
  return std::ranges::any_of(all_, [&](const auto& license) { return tres[license.tres] > 0; });
}

LicensePlan::Steps::iterator LicensePlan::step_at(Instant time) {
  const auto after = in_use_.upper_bound(time);
  return in_use_.try_emplace(after, time,
                             after == in_use_.begin() ? TresAmounts() : std::prev(after)->second);
}

void LicensePlan::take(const TresAmounts& tres, Interval during) {
  if (during.begin >= during.end || !concerns(tres)) return;
  const auto end = step_at(during.end);
  for (auto step = step_at(during.begin); step != end; ++step) {
    for (const auto& license : all_) step->second.at(license.tres) += tres[license.tres];
  }
}

Instant LicensePlan::end_of_shortage(const TresAmounts& wanted, Interval during) const {
  const auto is_short = [&](const TresAmounts& used) {
    return std::ranges::any_of(all_, [&](const auto& license) {
      return wanted[license.tres] > 0 && used[license.tres] + wanted[license.tres] > license.value;
    });
  };
  if (is_short({})) return kNever;
  auto after = in_use_.lower_bound(during.end);
  for (; after != in_use_.begin() && (after == in_use_.end() || after->first > during.begin);
       --after) {
    if (is_short(std::prev(after)->second)) return after->first;
  }
  return during.begin;
}

bool LicensePlan::changes_at(Instant time) const {
  const auto step = in_use_.find(time);
  if (step == in_use_.end()) return false;
  return std::ranges::any_of(all_, [&](const auto& license) {
    const std::uint64_t before =
        step == in_use_.begin() ? 0 : std::prev(step)->second[license.tres];
    return before != step->second[license.tres];
  });
}

}  // namespace fairwarp::slurm
