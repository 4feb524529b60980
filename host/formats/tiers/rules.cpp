#include "host/formats/tiers/rules.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::tiers {
namespace {

using Hours = std::chrono::duration<double, std::chrono::hours::period>;

bool read_switch(std::string_view text) {
  if (same_word(text, "on") || same_word(text, "off")) return same_word(text, "on");
  return read_yes_no(text);
}

double read_job_share(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  const double share =
      is_percentage ? read_real(trimmed(text.substr(0, text.size() - 1))) / 100 : read_real(text);
  if (share > 1) throw InputError("expected a share from 0 to 1, or a percentage such as 30%");
  return share;
}

Duration read_protection(std::string_view text) {
  const Hours hours{read_real(text)};
  if (hours < Duration{1} || hours > Duration{kMaxSeconds}) {
    throw InputError("expected a number of hours above 0, such as 24");
  }
  return std::chrono::round<Duration>(hours);
}

std::uint32_t read_allowance(std::string_view text) {
  return same_word(text, "inf") ? kUnlimitedCount : read_count(text);
}

constexpr std::string_view kNoSuchTierKey =
    "the tier policy has no setting {quoted}; the nearest is {nearest}";

const KeyTable<TierRules>& site_wide_keys() {
  const auto plain = [](const auto& value) { return fmt::format("{}", value); };
  static const KeyTable<TierRules> keys(
      kNoSuchTierKey,
      {
          {"preemption", &TierRules::preemption, read_switch, plain},
          {"admin_precedence", &TierRules::admin_precedence, read_switch, plain},
          {"protected_hours", &TierRules::protection, read_protection,
           [](Hours hours) { return fmt::format("{}", hours.count()); }},
          {"save_seconds", &TierRules::save_time, integer_from(0, kMaxSeconds),
           [](Duration time) { return std::to_string(time.count()); }},
          {"save_failure_share", &TierRules::save_failure_share, read_job_share, plain},
          {"resumable_share", &TierRules::resumable_share, read_job_share, plain},
          {"share_seed", &TierRules::share_seed, read_count, plain},
          {"default_role", &TierRules::default_role, lower_case, plain},
      });
  return keys;
}

const KeyTable<Allowance>& role_keys() {
  static const KeyTable<Allowance> keys(
      kNoSuchTierKey, {{"normal", &Allowance::normal, read_allowance, write_allowance},
                       {"overflow", &Allowance::overflow, read_allowance, write_allowance}});
  return keys;
}

/// What a user leaves to the role is not listed.
const KeyTable<UserRule>& user_keys() {
  const auto own_role = [](const std::string& role) {
    return role.empty() ? std::nullopt : std::optional(role);
  };
  const auto own = [](std::optional<std::uint32_t> jobs) {
    return jobs ? std::optional(write_allowance(*jobs)) : std::nullopt;
  };
  static const KeyTable<UserRule> keys(kNoSuchTierKey,
                                       {{"role", &UserRule::role, lower_case, own_role},
                                        {"normal", &UserRule::normal, read_allowance, own},
                                        {"overflow", &UserRule::overflow, read_allowance, own}});
  return keys;
}

/// `users.NAME` is short for `users.NAME.role`.
std::optional<NamedKey> split_tier_key(const std::string& key) {
  return NamedKey::split(key.find('.') == key.rfind('.') ? key + ".role" : key);
}

}  // namespace

void TierRules::set(std::string_view key, std::string_view value) {
  const std::string folded = lower_case(trimmed(key));
  value = trimmed(value);
  if (value.empty()) throw InputError("the value is empty");
  const std::optional<NamedKey> named = split_tier_key(folded);
  if (!named) {
    site_wide_keys().set(*this, trimmed(key), value);
    return;
  }
  set_named_key(folded, *named, site_wide_keys(),
                {{"roles", role_keys(),
                  [&] { return role_keys().set(roles[named->name], named->key, value); }},
                 {"users", user_keys(),
                  [&] { return user_keys().set(users[named->name], named->key, value); }}});
}

void TierRules::check_role(const std::string& role) const {
  if (roles.contains(role)) return;
  std::vector<std::string_view> names;
  names.reserve(roles.size());
  for (const auto& [name, allowance] : roles) names.push_back(name);
  throw InputError(
      fmt::format("there is no such role; the nearest is {}", nearest_word(role, names)));
}

std::vector<Setting> TierRules::settings() const {
  std::vector<Setting> all;
  site_wide_keys().list(*this, all);
  for (const auto& [name, role] : roles) role_keys().list(role, all, "roles." + name + ".");
  for (const auto& [name, user] : users) user_keys().list(user, all, "users." + name + ".");
  return all;
}

const std::string& TierRules::role_of(std::string_view user) const {
  const auto own = users.find(lower_case(user));
  return own == users.end() || own->second.role.empty() ? default_role : own->second.role;
}

Allowance TierRules::allowance_of(std::string_view user) const {
  const Allowance usual = roles.at(role_of(user));
  const auto own = users.find(lower_case(user));
  if (own == users.end()) return usual;
  return {own->second.normal.value_or(usual.normal), own->second.overflow.value_or(usual.overflow)};
}

std::string role_named_by(std::string_view key, std::string_view value) {
  const std::string folded = lower_case(trimmed(key));
  const std::optional<NamedKey> named = split_tier_key(folded);
  const bool names_one =
      named ? named->family == "users" && named->key == "role" : folded == "default_role";
  return names_one ? lower_case(trimmed(value)) : "";
}

std::string write_allowance(std::uint32_t jobs) {
  return jobs == kUnlimitedCount ? "unlimited" : std::to_string(jobs);
}

}  // namespace fairwarp::tiers
