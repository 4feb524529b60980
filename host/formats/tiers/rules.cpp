#include "host/formats/tiers/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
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

struct SiteWideKey {
  std::string_view name;
  void (*set)(TierRules&, std::string_view);
  std::string (*get)(const TierRules&);
};

template <auto Field, auto Read>
constexpr SiteWideKey plain_key(std::string_view name) {
  return {name, [](TierRules& rules, std::string_view text) { rules.*Field = Read(text); },
          [](const TierRules& rules) { return fmt::format("{}", rules.*Field); }};
}

constexpr std::array kSiteWideKeys{
    plain_key<&TierRules::preemption, read_switch>("preemption"),
    plain_key<&TierRules::admin_precedence, read_switch>("admin_precedence"),
    SiteWideKey{
        "protected_hours",
        [](TierRules& rules, std::string_view text) { rules.protection = read_protection(text); },
        [](const TierRules& rules) { return fmt::format("{}", Hours(rules.protection).count()); }},
    SiteWideKey{"save_seconds",
                [](TierRules& rules, std::string_view text) {
                  rules.save_time = Duration{read_integer(text, 0, kMaxSeconds)};
                },
                [](const TierRules& rules) { return std::to_string(rules.save_time.count()); }},
    plain_key<&TierRules::save_failure_share, read_job_share>("save_failure_share"),
    plain_key<&TierRules::resumable_share, read_job_share>("resumable_share"),
    plain_key<&TierRules::share_seed, read_count>("share_seed"),
    plain_key<&TierRules::default_role, lower_case>("default_role"),
};

/// `roles.NAME.FIELD` or `users.NAME.FIELD`. The name may itself hold dots.
struct NamedKey {
  std::string family;
  std::string name;
  std::string field;
};

/// `users.NAME` is short for `users.NAME.role`.
NamedKey split_named_key(const std::string& key) {
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  if (first == last) return {key.substr(0, first), key.substr(first + 1), "role"};
  return {key.substr(0, first), key.substr(first + 1, last - first - 1), key.substr(last + 1)};
}

[[noreturn]] void reject_tier_key(std::string_view key, std::string_view nearest) {
  throw InputError(
      fmt::format("the tier policy has no setting {}; the nearest is {}", excerpt(key), nearest));
}

void set_named_key(TierRules& rules, const std::string& key, std::string_view value) {
  constexpr std::array<std::string_view, 2> kFamilies{"roles", "users"};
  constexpr std::array<std::string_view, 3> kFields{"normal", "overflow", "role"};
  const auto [family, name, field] = split_named_key(key);
  const std::string_view known_family = nearest_word(family, kFamilies);
  const bool is_role = known_family == "roles";
  const std::string_view known_field =
      nearest_word(field, std::span(kFields).first(is_role ? 2 : 3));
  if (family != known_family || field != known_field || name.empty()) {
    reject_tier_key(
        key, fmt::format("{}.{}.{}", known_family, name.empty() ? "NAME" : name, known_field));
  }
  if (is_role) {
    Allowance& role = rules.roles[name];
    (field == "normal" ? role.normal : role.overflow) = read_allowance(value);
  } else if (UserRule& user = rules.users[name]; field == "role") {
    user.role = lower_case(value);
  } else {
    (field == "normal" ? user.normal : user.overflow) = read_allowance(value);
  }
}

}  // namespace

void TierRules::set(std::string_view key, std::string_view value) {
  const std::string folded = lower_case(trimmed(key));
  value = trimmed(value);
  if (value.empty()) throw InputError("the value is empty");
  if (folded.find('.') != std::string::npos) return set_named_key(*this, folded, value);
  const auto* const known = std::ranges::find(kSiteWideKeys, folded, &SiteWideKey::name);
  if (known != kSiteWideKeys.end()) return known->set(*this, value);
  std::array<std::string_view, kSiteWideKeys.size()> names;
  std::ranges::transform(kSiteWideKeys, names.begin(), &SiteWideKey::name);
  reject_tier_key(key, nearest_word(folded, names));
}

void TierRules::check_role(const std::string& role) const {
  if (roles.contains(role)) return;
  std::vector<std::string_view> names;
  names.reserve(roles.size());
  for (const auto& [name, allowance] : roles) names.push_back(name);
  throw InputError(
      fmt::format("there is no such role; the nearest is {}", nearest_word(role, names)));
}

std::vector<std::pair<std::string, std::string>> TierRules::settings() const {
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(kSiteWideKeys.size());
  for (const SiteWideKey& key : kSiteWideKeys) all.emplace_back(key.name, key.get(*this));
  for (const auto& [name, role] : roles) {
    all.emplace_back("roles." + name + ".normal", write_allowance(role.normal));
    all.emplace_back("roles." + name + ".overflow", write_allowance(role.overflow));
  }
  for (const auto& [name, user] : users) {
    const std::string stem = "users." + name;
    if (!user.role.empty()) all.emplace_back(stem + ".role", user.role);
    if (user.normal) all.emplace_back(stem + ".normal", write_allowance(*user.normal));
    if (user.overflow) all.emplace_back(stem + ".overflow", write_allowance(*user.overflow));
  }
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
  const bool names_one = folded == "default_role" ||
                         (folded.starts_with("users.") && split_named_key(folded).field == "role");
  return names_one ? lower_case(trimmed(value)) : "";
}

std::string write_allowance(std::uint32_t jobs) {
  return jobs == kUnlimitedCount ? "unlimited" : std::to_string(jobs);
}

}  // namespace fairwarp::tiers
