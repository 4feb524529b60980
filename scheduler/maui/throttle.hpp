#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/maui/credentials.hpp"

namespace fairwarp::maui {

/// A limit that a job does not pass.
struct Violation {
  CredentialId credential{};
  Pool pool{};
  Throttled limit{};
  std::uint64_t bound = 0;
  std::uint64_t used = 0;
  std::uint64_t asked = 0;

  /// Whether the job may come to pass it before another job starts or ends.
  bool may_lapse() const {
    return asked <= bound && (pool == Pool::kIdle || limit >= Throttled::kProcSeconds);
  }
};

/// What some jobs hold under each credential, and the limits on it.
class Throttle {
 public:
  /// The credentials outlive it.
  Throttle(const Credentials& credentials, Pool pool) : credentials_(credentials), pool_(pool) {}

  /// Takes in the credentials and their limits, at first and whenever there are more.
  void take_credentials();

  /// Whether any credential has such a limit.
  bool has_limits() const { return !limits_in_use_.empty(); }

  /// The job's time runs out at `end`. Idle jobs all count from the epoch.
  void add(const Entry& job, Instant end) { change(job, end, 1); }
  void remove(const Entry& job, Instant end) { change(job, end, ~std::uint64_t{0}); }
  void clear();

  std::uint64_t used(CredentialId credential, Throttled limit, Instant now = {}) const;
  /// The first limit that the job, with so long to run, would go beyond.
  std::optional<Violation> check(const Entry& job, Duration time_limit, Strictness level,
                                 Instant now = {}) const;

 private:
  using Amounts = std::array<std::uint64_t, kLimits>;

  static Amounts amounts_of(const Entry& job, Duration time);
  void change(const Entry& job, Instant end, std::uint64_t sign);

  const Credentials& credentials_;
  Pool pool_;
  std::vector<Throttled> limits_in_use_;
  /// Times are counted from the epoch to each job's end, modulo 2^64, so that they need no update.
  Column<CredentialId, Amounts> held_;
};

}  // namespace fairwarp::maui
