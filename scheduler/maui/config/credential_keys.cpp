// The keys of USERCFG, GROUPCFG, ACCOUNTCFG, QOSCFG and CLASSCFG.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"
#include "scheduler/maui/config/parameters.hpp"

namespace fairwarp::maui {
namespace {

constexpr std::int64_t kLargestBound = std::int64_t{1} << 50;

double read_points(std::string_view text) {
  return static_cast<double>(read_integer(text, -kLargestBound, kLargestBound));
}

ShareGoal read_share_goal(std::string_view text) {
  ShareGoal goal{ShareGoal::Kind::kTarget};
  for (std::size_t kind = index(ShareGoal::Kind::kFloor); kind < kGoalMarks.size(); ++kind) {
    if (text.ends_with(kGoalMarks[kind])) goal.kind = id_at<ShareGoal::Kind>(kind);
  }
  text.remove_suffix(kGoalMarks[index(goal.kind)].size());
  try {
    goal.amount = read_real(text);
  } catch (const InputError&) {
    goal.amount = -1;
  }
  if (goal.amount == 0) return {};
  if (goal.amount >= 1e-6 && goal.amount <= 1e18) return goal;
  throw InputError("expected a percentage such as 25, which may end in +, -, % or ^");
}

/// `HARD` or `SOFT,HARD`.
std::array<std::uint64_t, 2> read_bound(std::string_view text, Throttled limit) {
  const auto read_one = [&](std::string_view figure) -> std::uint64_t {
    if (limit == Throttled::kWalltime && figure.find(':') != std::string_view::npos) {
      return read_clock_duration(figure).count();
    }
    const std::uint64_t unit = limit == Throttled::kProcEquivalent ? kUsageParts : 1;
    return unit * std::max<std::int64_t>(read_integer(figure, -1, kLargestBound), 0);
  };
  const std::vector<std::string_view> figures = read_list(text);
  if (figures.empty() || figures.size() > 2) throw InputError("expected HARD or SOFT,HARD");
  const std::uint64_t hard = read_one(figures.back());
  const std::uint64_t soft = read_one(figures.front());
  return {soft == 0 || (hard > 0 && soft > hard) ? hard : soft, hard};
}

/// Only NOBF is modelled.
bool set_qos_flags(CredentialRules& rules, std::string_view text) {
  std::string list = lower_case(text);
  std::ranges::replace(list, ':', ',');
  const std::vector<std::string_view> flags = read_list(list);
  rules.refuses_backfill = std::ranges::count(flags, "nobf") > 0;
  return std::ranges::count(flags, "nobf") == std::ssize(flags);
}

KeyTable<CredentialRules> make_credential_keys(bool is_qos) {
  const auto scoring = [](auto member) { return nested(&CredentialRules::scoring, member); };
  KeyTable<CredentialRules> keys(kNotModelledByMaui,
                                 {{"PRIORITY", scoring(&Credential::priority), read_points},
                                  {"FSTARGET", scoring(&Credential::goal), read_share_goal}});
  if (is_qos) {
    keys.add({
        {"QFLAGS FLAGS", set_qos_flags},
        {"QTWEIGHT", scoring(&Credential::queue_time_weight), read_points},
        {"XFWEIGHT", scoring(&Credential::xfactor_weight), read_points},
        {"QTTARGET", scoring(&Credential::has_queue_time_target),
         [](std::string_view text) { return read_clock_duration(text) > Duration{0}; }},
        {"XFTARGET", scoring(&Credential::xfactor_target), read_real},
    });
  } else {
    keys.add({{"QDEF", &CredentialRules::default_qos, std::identity{}}});
  }
  for (std::size_t limit = 0; limit < kLimits; ++limit) {
    const auto add = [&](const char* prefix, Bounds CredentialRules::* bounds, Pool pool) {
      keys.add({{prefix + std::string(kLimitNames[limit]),
                 [=](CredentialRules& rules, std::string_view text) {
                   (rules.*bounds)[index(pool)][limit] = read_bound(text, id_at<Throttled>(limit));
                 }}});
    };
    add("MAX", &CredentialRules::bounds, Pool::kActive);
    add("MAXI", &CredentialRules::bounds, Pool::kIdle);
    if (!is_qos) continue;
    add("OMAX", &CredentialRules::overrides, Pool::kActive);
    add("OMAXI", &CredentialRules::overrides, Pool::kIdle);
  }
  return keys;
}

}  // namespace

const KeyTable<CredentialRules>& credential_keys(CredentialKind kind) {
  static const KeyTable<CredentialRules> of_qos = make_credential_keys(true);
  static const KeyTable<CredentialRules> of_others = make_credential_keys(false);
  return kind == CredentialKind::kQos ? of_qos : of_others;
}

}  // namespace fairwarp::maui
