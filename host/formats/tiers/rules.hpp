#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/request.hpp"
#include "host/settings/setting.hpp"

namespace fairwarp::tiers {

/// How many of a user's jobs are Normal, and how many more Overflow. Each may be kUnlimitedCount.
struct Allowance {
  std::uint32_t normal = 0;
  std::uint32_t overflow = 0;
};

/// What it leaves unset comes from the role.
struct UserRule {
  /// Empty is the default one.
  std::string role;
  std::optional<std::uint32_t> normal;
  std::optional<std::uint32_t> overflow;
};

inline constexpr std::string_view kAdministrator = "administrator";

/// What tiers.toml sets. Names are in lower case.
struct TierRules {
  bool preemption = true;
  /// Whether administrators' Normal jobs go before other people's.
  bool admin_precedence = true;
  /// A job that asks for no more is short, and a longer one is safe for so long of each run.
  Duration protection = std::chrono::hours{24};
  /// From stopping a job until its workers are free and it is back in the queue.
  Duration save_time{0};
  double save_failure_share = 0;
  /// The share that is resumable, among the jobs for which the workload does not say.
  double resumable_share = 0;
  /// Seeds the draws of which jobs are resumable and which saves fail.
  std::uint32_t share_seed = 1;

  std::string default_role = "postgraduate";
  std::map<std::string, Allowance> roles{{"undergraduate", {3, 0}},
                                         {"postgraduate", {5, 2}},
                                         {"staff", {5, 2}},
                                         {"administrator", {kUnlimitedCount, kUnlimitedCount}}};
  std::map<std::string, UserRule> users;

  /// By its dotted key, such as `users.u1.normal`. Throws InputError with what was expected, or
  /// with the nearest key. A role that is new starts with no allowance.
  void set(std::string_view key, std::string_view value);
  /// Throws InputError if there is no such role.
  void check_role(const std::string& role) const;
  /// Every key and its value, as set() takes them.
  std::vector<Setting> settings() const;

  const std::string& role_of(std::string_view user) const;
  Allowance allowance_of(std::string_view user) const;
};

/// The role that a setting gives to someone, in lower case, or empty.
std::string role_named_by(std::string_view key, std::string_view value);

/// `5` or `unlimited`.
std::string write_allowance(std::uint32_t jobs);

}  // namespace fairwarp::tiers
