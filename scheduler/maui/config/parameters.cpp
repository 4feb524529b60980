#include "scheduler/maui/config/parameters.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <string>
#include <utility>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"

namespace fairwarp::maui {
namespace {

/// See ParameterRule::apply.
using Remark = std::string_view;

constexpr std::int64_t kLargestCount = std::numeric_limits<std::int32_t>::max();

bool read_truth(std::string_view text) {
  return read_choice(text, {"FALSE", "TRUE", "OFF", "ON", "NO", "YES", "0", "1"}) % 2 == 1;
}

Duration read_period(std::string_view text) {
  const Duration period = read_clock_duration(text);
  if (period >= Duration{1} && period <= std::chrono::days{366}) return period;
  throw InputError("expected from one second to 366 days");
}

std::uint32_t read_depth(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, 0, kLargestCount));
}

ReservationGroup& group_named_by(const Parameter& parameter, Settings& settings) {
  return settings.reservation_groups[parameter.index.empty() ? 0 : read_depth(parameter.index)];
}

Remark apply_fairshare_policy(const Parameter& parameter, Settings& settings) {
  std::string_view name = parameter.value;
  settings.priority.windows.is_ratio = name.ends_with('%');
  name.remove_suffix(name.ends_with('%') ? 1 : 0);
  if (same_word(name, "PSDEDICATED")) {
    settings.usage = Settings::Usage::kDedicated;
    return "is taken for DEDICATEDPS, though Maui 3.3.1 does not know that spelling";
  }
  if (same_word(name, "[NONE]") || same_word(name, "OFF")) name = "NONE";
  settings.usage = id_at<Settings::Usage>(
      read_choice(name, {"NONE", "DEDICATEDPS", "DEDICATEDPES", "UTILIZEDPS"}));
  return {};
}

Remark apply_backfill_policy(const Parameter& parameter, Settings& settings) {
  const std::size_t choice =
      read_choice(parameter.value, {"FIRSTFIT", "BESTFIT", "NONE", "ON", "GREEDY", "OFF"});
  settings.backfill = id_at<Settings::Backfill>(choice % 3);
  return same_word(parameter.value, "GREEDY") ? "is not modelled; BESTFIT stands in" : "";
}

Remark apply_node_access(const Parameter& parameter, Settings& settings) {
  const std::size_t choice =
      read_choice(parameter.value,
                  {"SHARED", "SINGLEJOB", "SINGLEUSER", "SINGLETASK", "SHAREDONLY", "DEDICATED"});
  settings.gives_whole_nodes = choice % 2 == 1;
  if (same_word(parameter.value, "SINGLEUSER")) return "is not modelled; SHARED stands in";
  return same_word(parameter.value, "SINGLETASK") ? "is not modelled; SINGLEJOB stands in" : "";
}

Remark apply_qos_list(const Parameter& parameter, Settings& settings) {
  std::string list = lower_case(parameter.value);
  std::ranges::replace_if(list, [](char c) { return c == ' ' || c == '\t' || c == ':'; }, ',');
  const std::vector<std::string_view> names =
      read_list(list == "all" || list == "[all]" ? "" : std::string_view(list));
  group_named_by(parameter, settings).qos.assign(names.begin(), names.end());
  return {};
}

/// For a parameter that is one member, and calls for no remark.
template <auto Member, auto Read>
Remark assign(const Parameter& parameter, Settings& settings) {
  settings.*Member = Read(parameter.value);
  return {};
}

Settings::Accrual read_accrual(std::string_view text) {
  return id_at<Settings::Accrual>(read_choice(text, {"ALWAYS", "QUEUEPOLICY", "FULLPOLICY"}));
}

Settings::Reserving read_reserving(std::string_view text) {
  return id_at<Settings::Reserving>(read_choice(text, {"CURRENTHIGHEST", "HIGHEST", "NEVER"}));
}

Settings::Metric read_metric(std::string_view text) {
  return id_at<Settings::Metric>(read_choice(text, {"PROCS", "SECONDS", "PROCSECONDS"}));
}

double read_decay(std::string_view text) {
  const double decay = read_real(text);
  if (decay > 1) throw InputError("expected a factor from 0 to 1");
  return decay;
}

constexpr auto kParameterRules = std::to_array<ParameterRule>({
    {"RMPOLLINTERVAL", "00:01:00", assign<&Settings::poll_interval, read_period>},
    {"DEFERTIME", "1:00:00", assign<&Settings::defer_time, read_clock_duration>},
    {"NODEACCESSPOLICY", "SHARED", apply_node_access},
    {"JOBPRIOACCRUALPOLICY", "QUEUEPOLICY", assign<&Settings::accrual, read_accrual>},
    {"ENABLENEGJOBPRIORITY", "FALSE", assign<&Settings::enables_negative, read_truth>},
    {"REJECTNEGPRIOJOBS", "FALSE", assign<&Settings::rejects_negative, read_truth>},
    {"XFMINWCLIMIT", "00:02:00",
     [](const Parameter& parameter, Settings& settings) {
       settings.priority.least_xfactor_limit =
           static_cast<double>(read_clock_duration(parameter.value).count());
       return Remark{};
     }},
    {"FSPOLICY", "NONE", apply_fairshare_policy},
    {"FSINTERVAL", "12:00:00", assign<&Settings::window, read_period>},
    {"FSDEPTH", "8",
     [](const Parameter& parameter, Settings& settings) {
       const auto depth =
           static_cast<std::uint32_t>(read_integer(parameter.value, 1, kLargestCount));
       settings.priority.windows.depth = std::min(depth, kMostWindows);
       return Remark{depth > kMostWindows ? "is cut to 24, the most that Maui keeps" : ""};
     }},
    {"FSDECAY", "1.0", assign<&Settings::decay, read_decay>},
    {"RESERVATIONPOLICY", "CURRENTHIGHEST", assign<&Settings::reserving, read_reserving>},
    {"RESERVATIONDEPTH", "1",
     [](const Parameter& parameter, Settings& settings) {
       group_named_by(parameter, settings).depth = read_depth(parameter.value);
       return Remark{};
     }},
    {"RESERVATIONQOSLIST", "ALL", apply_qos_list},
    {"BACKFILLPOLICY", "FIRSTFIT", apply_backfill_policy},
    {"BACKFILLMETRIC", "PROCS", assign<&Settings::metric, read_metric>},
    {"BACKFILLDEPTH", "0", assign<&Settings::backfill_depth, read_depth>},
});

}  // namespace

std::span<const ParameterRule> parameter_rules() {
  return kParameterRules;
}

bool apply_weight(const Parameter& parameter, PriorityRules& rules) {
  std::string_view name = parameter.name;
  if (name == "SERVICEWCAP") name = "SERVICECAP";
  const std::string_view suffix = name.ends_with("CAP") ? "CAP" : "WEIGHT";
  if (!name.ends_with(suffix) || name == "UPROCCAP" || name == "UJOBCAP") return false;
  name.remove_suffix(suffix.size());

  const auto* const component = std::ranges::find(kComponentNames, name);
  const auto* const factor = std::ranges::find(kFactorNames, name);
  if (component == kComponentNames.end() && factor == kFactorNames.end()) return false;
  Weight& weight = factor == kFactorNames.end()
                       ? rules.components[component - kComponentNames.begin()]
                       : rules.factors[factor - kFactorNames.begin()];
  const auto value =
      static_cast<double>(read_integer(parameter.value, -kLargestCount, kLargestCount));
  if (suffix == "WEIGHT") weight.weight = value;
  if (suffix == "CAP") weight.cap = value > 0 ? value : Weight{}.cap;
  return true;
}

std::string_view present_name_of(std::string_view name) {
  constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"TARGWEIGHT", "TARGETWEIGHT"},
      {"TARGCAP", "TARGETCAP"},
      {"SERVWEIGHT", "SERVICEWEIGHT"},
      {"SERVCAP", "SERVICEWCAP"},
      {"SERVICECAP", "SERVICEWCAP"},
      {"RESOURCEWEIGHT", "RESWEIGHT"},
      {"RESOURCECAP", "RESCAP"},
      {"XFACTOR", "XFACTORWEIGHT"},
  });
  for (const auto& [other, present] : kRenamed) {
    if (name == other) return present;
  }
  return {};
}

bool is_housekeeping(std::string_view name) {
  // The last line's weights are accepted by Maui, and then have no effect.
  constexpr auto kBeginnings =
      std::to_array<std::string_view>({"SERVER",       "SCHEDCFG",      "ADMIN",
                                       "RM",           "LOG",           "SIM",
                                       "STAT",         "CHECKPOINT",    "NOTIF",
                                       "PLOT",         "MCSOCKET",      "CLIENT",
                                       "DISPLAYFLAGS", "DEFAULTDOMAIN", "FEEDBACKPROGRAM",
                                       "NODEPOLL",  //
                                       "ATTR",         "CONSUMED",      "REMAINING",
                                       "PERCENT",      "USAGECONSUMED", "USAGEREMAINING",
                                       "USAGEPERCENT"});
  return std::ranges::any_of(kBeginnings, [&](auto start) { return name.starts_with(start); });
}

}  // namespace fairwarp::maui
