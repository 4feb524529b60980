// The keys of USERCFG, GROUPCFG, ACCOUNTCFG, QOSCFG and CLASSCFG.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"
#include "scheduler/maui/config/settings.hpp"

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

bool apply_limit(std::string_view key, std::string_view value, Bounds& bounds) {
  if (!key.starts_with("MAX")) return false;
  const Pool pool = key.starts_with("MAXI") ? Pool::kIdle : Pool::kActive;
  const auto* const name = std::ranges::find(kLimitNames, key.substr(pool == Pool::kIdle ? 4 : 3));
  if (name == kLimitNames.end()) return false;
  const auto limit = id_at<Throttled>(name - kLimitNames.begin());
  bounds[index(pool)][index(limit)] = read_bound(value, limit);
  return true;
}

bool apply_qos_key(std::string_view key, std::string_view value, CredentialRules& rules) {
  if (key == "QTWEIGHT") {
    rules.scoring.queue_time_weight = read_points(value);
  } else if (key == "XFWEIGHT") {
    rules.scoring.xfactor_weight = read_points(value);
  } else if (key == "XFTARGET") {
    rules.scoring.xfactor_target = read_real(value);
  } else if (key == "QTTARGET") {
    rules.scoring.has_queue_time_target = read_clock_duration(value) > Duration{0};
  } else if (key == "QFLAGS" || key == "FLAGS") {
    std::string list = lower_case(value);
    std::ranges::replace(list, ':', ',');
    const std::vector<std::string_view> flags = read_list(list);
    rules.refuses_backfill = std::ranges::count(flags, "nobf") > 0;
    return std::ranges::count(flags, "nobf") == std::ssize(flags);
  } else {
    return key.starts_with('O') && apply_limit(key.substr(1), value, rules.overrides);
  }
  return true;
}

}  // namespace

bool apply_credential_key(std::string_view key, std::string_view value, CredentialKind kind,
                          CredentialRules& rules) {
  const bool is_qos = kind == CredentialKind::kQos;
  if (key == "PRIORITY") {
    rules.scoring.priority = read_points(value);
  } else if (key == "FSTARGET") {
    rules.scoring.goal = read_share_goal(value);
  } else if (key == "QDEF" && !is_qos) {
    rules.default_qos = value;
  } else {
    return apply_limit(key, value, rules.bounds) || (is_qos && apply_qos_key(key, value, rules));
  }
  return true;
}

std::vector<std::string> credential_keys(CredentialKind kind) {
  const bool is_qos = kind == CredentialKind::kQos;
  std::vector<std::string> keys{"PRIORITY", "FSTARGET", is_qos ? "QFLAGS" : "QDEF"};
  if (is_qos) keys.insert(keys.end(), {"QTWEIGHT", "XFWEIGHT", "QTTARGET", "XFTARGET"});
  for (const std::string_view limit : kLimitNames) {
    for (const std::string_view prefix : {"MAX", "MAXI", "OMAX", "OMAXI"}) {
      if (is_qos || !prefix.starts_with('O')) keys.push_back(fmt::format("{}{}", prefix, limit));
    }
  }
  return keys;
}

}  // namespace fairwarp::maui
