#include "scheduler/maui/throttle.hpp"

#include <algorithm>

namespace fairwarp::maui {

void Throttle::take_credentials() {
  held_.resize(credentials_.all().size());
  limits_in_use_.clear();
  for (std::size_t limit = 0; limit < kLimits; ++limit) {
    const auto is_set = [&](const Bounds& bounds) {
      return bounds[index(pool_)][limit][index(Strictness::kSoft)] > 0;
    };
    const auto has_it = [&](const KnownCredential& each) {
      return is_set(each.bounds) || is_set(each.overrides);
    };
    if (std::ranges::any_of(credentials_.all(), has_it)) {
      limits_in_use_.push_back(id_at<Throttled>(limit));
    }
  }
}

Throttle::Amounts Throttle::amounts_of(const Entry& job, Duration time) {
  const auto seconds = static_cast<std::uint64_t>(time.count());
  return {1,
          job.procs,
          job.nodes,
          static_cast<std::uint64_t>(job.memory),
          static_cast<std::uint64_t>(job.proc_equivalent * kUsageParts),
          job.procs * seconds,
          seconds};
}

void Throttle::change(const Entry& job, Instant end, std::uint64_t sign) {
  const Amounts amounts = amounts_of(job, end.time_since_epoch());
  for (const CredentialId id : job.credentials) {
    for (std::size_t limit = 0; limit < kLimits; ++limit) held_[id][limit] += sign * amounts[limit];
  }
}

void Throttle::clear() {
  std::ranges::fill(held_, Amounts{});
}

std::uint64_t Throttle::used(CredentialId credential, Throttled limit, Instant now) const {
  const Amounts& held = held_[credential];
  if (limit < Throttled::kProcSeconds) return held[index(limit)];
  const std::uint64_t rate =
      held[index(limit == Throttled::kWalltime ? Throttled::kJobs : Throttled::kProcs)];
  return held[index(limit)] - rate * static_cast<std::uint64_t>(epoch_seconds(now));
}

std::optional<Violation> Throttle::check(const Entry& job, Duration time_limit, Strictness level,
                                         Instant now) const {
  if (!has_limits()) return std::nullopt;
  const Amounts asked = amounts_of(job, time_limit);
  const Bounds& overrides = credentials_.of(job, CredentialKind::kQos).overrides;
  for (const Throttled limit : limits_in_use_) {
    const auto bound_in = [&](const Bounds& bounds) {
      return bounds[index(pool_)][index(limit)][index(level)];
    };
    for (const CredentialId id : job.credentials) {
      const std::uint64_t bound =
          bound_in(overrides) > 0 ? bound_in(overrides) : bound_in(credentials_[id].bounds);
      if (bound == 0 || id == kSystem) continue;
      const std::uint64_t held = used(id, limit, now);
      if (held + asked[index(limit)] > bound) {
        return Violation{id, pool_, limit, bound, held, asked[index(limit)]};
      }
    }
  }
  return std::nullopt;
}

}  // namespace fairwarp::maui
