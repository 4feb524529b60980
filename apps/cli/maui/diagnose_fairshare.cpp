#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "apps/cli/maui/replayed_policy.hpp"
#include "apps/cli/maui/views.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {
namespace {

constexpr std::string_view kNoFigure = "-------";
/// A name has a star if its usage misses its target by more points than these.
constexpr double kNotableGap = 5;

/// Those with usage or a target, by kind and name.
std::vector<CredentialId> listed_credentials(const ReplayedPolicy& replayed_policy) {
  std::vector<CredentialId> listed;
  for (std::size_t i = index(kSystem) + 1; i < replayed_policy.credentials.all().size(); ++i) {
    const bool has_goal =
        replayed_policy.credentials[id_at<CredentialId>(i)].scoring.goal.amount > 0;
    const auto has_usage = [&](const std::vector<double>& window) { return window[i] > 0; };
    if (has_goal || std::ranges::any_of(replayed_policy.status.windows, has_usage)) {
      listed.push_back(id_at<CredentialId>(i));
    }
  }
  std::ranges::sort(listed, {}, [&](CredentialId id) {
    return std::tie(replayed_policy.credentials[id].kind, replayed_policy.credentials[id].name);
  });
  return listed;
}

std::string fairshare_heading(const ReplayedPolicy& replayed_policy) {
  const Settings& settings = replayed_policy.settings;
  std::string ages = "FSInterval        %     Target";
  std::string weights = fmt::format("{:<14} {} {}", "FSWeight", kNoFigure, kNoFigure);
  std::string totals = fmt::format("{:<14} {:7.2f} {}", "TotalUsage", 100.0, kNoFigure);
  for (std::size_t age = 0; age < replayed_policy.status.windows.size(); ++age) {
    ages += fmt::format(" {:7}", age);
    weights += fmt::format(" {:7.4f}", settings.priority.windows.weights[age]);
    totals += fmt::format(" {:7.1f}", replayed_policy.status.windows[age][index(kSystem)] / 3600);
  }
  constexpr std::array kPolicies{"[NONE]", "DEDICATEDPS", "DEDICATEDPES", "UTILIZEDPS"};
  return fmt::format(
      "FairShare Information\n\nDepth: {} intervals   Interval Length: {}   Decay Rate: {:.2f}\n\n"
      "FS Policy: {}{}\n\n{}\n{}\n{}\n",
      settings.priority.windows.depth, clock_text(settings.window), settings.decay,
      kPolicies[index(settings.usage)], settings.priority.windows.is_ratio ? "%" : "", ages,
      weights, totals);
}

std::string fairshare_line(const ReplayedPolicy& replayed_policy, CredentialId id) {
  const ShareGoal goal = replayed_policy.credentials[id].scoring.goal;
  const double gap = fairshare_value({}, goal, replayed_policy.status.usage[index(id)],
                                     replayed_policy.status.usage[index(kSystem)]);
  const std::string name = printable(replayed_policy.credentials[id].name);
  std::string text = fmt::format(
      "{:<14} {:7.2f} {}", std::abs(gap) > kNotableGap ? name + '*' : name,
      replayed_policy.percent(id),
      goal.amount > 0 ? fmt::format("{:6.2f}{:1}", goal.amount, kGoalMarks[index(goal.kind)])
                      : std::string(kNoFigure));
  for (const std::vector<double>& window : replayed_policy.status.windows) {
    const double own = window[index(id)];
    text += own > 0 ? fmt::format(" {:7.2f}", usage_percent(own, window[index(kSystem)]))
                    : fmt::format(" {}", kNoFigure);
  }
  return text + '\n';
}

std::string fairshare_text(const ReplayedPolicy& replayed_policy) {
  constexpr std::array kSections{"USER", "GROUP", "ACCT", "QOS", "CLASS"};
  std::string text = fairshare_heading(replayed_policy);
  std::size_t section = kSections.size();
  for (const CredentialId id : listed_credentials(replayed_policy)) {
    if (const std::size_t kind = index(replayed_policy.credentials[id].kind); kind != section) {
      section = kind;
      text += fmt::format("\n{}\n-------------\n", kSections[kind]);
    }
    text += fairshare_line(replayed_policy, id);
  }
  return text;
}

/// Usage is in processor-seconds. The first row is the system's.
Table fairshare_table(const ReplayedPolicy& replayed_policy) {
  constexpr std::array kGoals{"", "target", "floor", "ceiling", "relative_cap", "absolute_cap"};
  Table table{{"kind", "name", "percent", "target", "target_kind", "value", "usage"}};
  for (std::size_t age = 0; age < replayed_policy.status.windows.size(); ++age) {
    table.columns.push_back(fmt::format("window_{}", age));
  }
  std::vector<CredentialId> listed = listed_credentials(replayed_policy);
  listed.insert(listed.begin(), kSystem);
  for (const CredentialId id : listed) {
    const KnownCredential& credential = replayed_policy.credentials[id];
    const ShareGoal goal = credential.scoring.goal;
    const double usage = replayed_policy.status.usage[index(id)];
    Table::Row& row = table.rows.emplace_back(
        Table::Row{id == kSystem ? "total" : lower_case(kCredentialNouns[index(credential.kind)]),
                   credential.name, replayed_policy.percent(id),
                   goal.amount > 0 ? goal.amount : Table::Cell(), kGoals[index(goal.kind)],
                   fairshare_value(replayed_policy.settings.priority.windows, goal, usage,
                                   replayed_policy.status.usage[index(kSystem)]),
                   usage});
    for (const auto& window : replayed_policy.status.windows) row.emplace_back(window[index(id)]);
  }
  return table;
}

}  // namespace

void run_diagnose_fairshare(const SiteOptions& options) {
  ReplayedSite replay(options, "maui");
  replay.run_to_moment();
  const ReplayedPolicy replayed_policy(replay);
  if (replayed_policy.settings.usage == Settings::Usage::kNone) {
    options.execution.notify(
        "FSPOLICY is off, so no usage is kept; try --set FSPOLICY=DEDICATEDPS");
  }
  std::cout << (options.format == TableFormat::kText
                    ? fairshare_text(replayed_policy)
                    : render(fairshare_table(replayed_policy), options.format));
}

}  // namespace fairwarp::maui
