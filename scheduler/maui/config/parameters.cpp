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

using ParameterKeys = KeyTable<Settings, ParameterReading>;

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

void set_fairshare_policy(Settings& settings, std::string_view name, ParameterReading& reading) {
  settings.priority.windows.is_ratio = name.ends_with('%');
  name.remove_suffix(name.ends_with('%') ? 1 : 0);
  if (same_word(name, "PSDEDICATED")) {
    name = "DEDICATEDPS";
    reading.remark = "is taken for DEDICATEDPS, though Maui 3.3.1 does not know that spelling";
  }
  if (same_word(name, "[NONE]") || same_word(name, "OFF")) name = "NONE";
  settings.usage = id_at<Settings::Usage>(
      read_choice(name, {"NONE", "DEDICATEDPS", "DEDICATEDPES", "UTILIZEDPS"}));
}

void set_fairshare_depth(Settings& settings, std::string_view text, ParameterReading& reading) {
  const auto depth = static_cast<std::uint32_t>(read_integer(text, 1, kLargestCount));
  settings.priority.windows.depth = std::min(depth, kMostWindows);
  if (depth > kMostWindows) reading.remark = "is cut to 24, the most that Maui keeps";
}

void set_backfill_policy(Settings& settings, std::string_view text, ParameterReading& reading) {
  const std::size_t choice =
      read_choice(text, {"FIRSTFIT", "BESTFIT", "NONE", "ON", "GREEDY", "OFF"});
  settings.backfill = id_at<Settings::Backfill>(choice % 3);
  if (same_word(text, "GREEDY")) reading.remark = "is not modelled; BESTFIT stands in";
}

void set_node_access(Settings& settings, std::string_view text, ParameterReading& reading) {
  const std::size_t choice = read_choice(
      text, {"SHARED", "SINGLEJOB", "SINGLEUSER", "SINGLETASK", "SHAREDONLY", "DEDICATED"});
  settings.gives_whole_nodes = choice % 2 == 1;
  if (same_word(text, "SINGLEUSER")) reading.remark = "is not modelled; SHARED stands in";
  if (same_word(text, "SINGLETASK")) reading.remark = "is not modelled; SINGLEJOB stands in";
}

void set_reservation_depth(Settings& settings, std::string_view text, ParameterReading& reading) {
  group_named_by(reading.parameter, settings).depth = read_depth(text);
}

void set_reservation_qos(Settings& settings, std::string_view text, ParameterReading& reading) {
  std::string list = lower_case(text);
  std::ranges::replace_if(list, [](char c) { return c == ' ' || c == '\t' || c == ':'; }, ',');
  const std::vector<std::string_view> names =
      read_list(list == "all" || list == "[all]" ? "" : std::string_view(list));
  group_named_by(reading.parameter, settings).qos.assign(names.begin(), names.end());
}

double read_decay(std::string_view text) {
  const double decay = read_real(text);
  if (decay > 1) throw InputError("expected a factor from 0 to 1");
  return decay;
}

bool set_credential_key(CredentialKind kind, Settings& settings, const Parameter& parameter) {
  if (parameter.index.empty()) {
    throw InputError("expected a name, as in " + parameter.name + "[DEFAULT]");
  }
  CredentialRules& rules = settings.credentials[index(kind)][lower_case(parameter.index)];
  if (rules.name.empty())
    rules = {.name = parameter.index, .is_from_setting = parameter.origin.file.empty()};
  const KeyTable<CredentialRules>& keys = credential_keys(kind);
  return keys.find(parameter.key) != nullptr && keys.set(rules, parameter.key, parameter.value);
}

/// Adds NAMEWEIGHT and NAMECAP for each of the components or the factors.
template <class Weights>
void add_weight_keys(ParameterKeys& keys, std::span<const std::string_view> names,
                     Weights PriorityRules::* weights) {
  const auto read_weight = integer_from(-kLargestCount, kLargestCount);
  const auto read_cap = [read_weight](std::string_view text) {
    const auto cap = static_cast<double>(read_weight(text));
    return cap > 0 ? cap : Weight{}.cap;
  };
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto part = [=](auto member) {
      return [=](Settings& settings) -> auto& { return (settings.priority.*weights)[i].*member; };
    };
    const std::string name(names[i]);
    keys.add({{name + "WEIGHT", part(&Weight::weight), read_weight}});
    // Maui has no cap on these two, and misspells that on SERVICE.
    if (name == "UPROC" || name == "UJOB") continue;
    keys.add({{name + (name == "SERVICE" ? "WCAP" : "CAP"), part(&Weight::cap), read_cap}});
  }
}

ParameterKeys make_parameter_keys() {
  ParameterKeys keys(kNotModelledByMaui, {});
  for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
    keys.add({{kCredentialLines[kind],
               [kind](Settings& settings, std::string_view, ParameterReading& reading) {
                 return set_credential_key(id_at<CredentialKind>(kind), settings,
                                           reading.parameter);
               }}});
  }
  keys.add({
      {"RMPOLLINTERVAL", &Settings::poll_interval, read_period},
      {"DEFERTIME", &Settings::defer_time, read_clock_duration},
      {"NODEACCESSPOLICY", set_node_access},
      {"JOBPRIOACCRUALPOLICY", &Settings::accrual,
       // The last two are Moab's names for nearly the same as the first and the third.
       [](std::string_view text) {
         constexpr std::array<std::size_t, 5> kMeant{0, 1, 2, 0, 2};
         return kMeant[read_choice(text,
                                   {"ALWAYS", "QUEUEPOLICY", "FULLPOLICY", "ACCRUE", "RESET"})];
       }},
      {"ENABLENEGJOBPRIORITY", &Settings::enables_negative, read_truth},
      {"REJECTNEGPRIOJOBS", &Settings::rejects_negative, read_truth},
      {"XFMINWCLIMIT", nested(&Settings::priority, &PriorityRules::least_xfactor_limit),
       [](std::string_view text) { return read_clock_duration(text).count(); }},
      {"FSPOLICY", set_fairshare_policy},
      {"FSINTERVAL", &Settings::window, read_period},
      {"FSDEPTH", set_fairshare_depth},
      {"FSDECAY", &Settings::decay, read_decay},
      {"RESERVATIONPOLICY", &Settings::reserving, choice_of("CURRENTHIGHEST", "HIGHEST", "NEVER")},
      {"RESERVATIONDEPTH", set_reservation_depth},
      {"RESERVATIONQOSLIST", set_reservation_qos},
      {"BACKFILLPOLICY", set_backfill_policy},
      {"BACKFILLMETRIC", &Settings::metric, choice_of("PROCS", "SECONDS", "PROCSECONDS")},
      {"BACKFILLDEPTH", &Settings::backfill_depth, read_depth},
  });
  add_weight_keys(keys, kComponentNames, &PriorityRules::components);
  add_weight_keys(keys, kFactorNames, &PriorityRules::factors);
  return keys;
}

}  // namespace

const KeyTable<Settings, ParameterReading>& parameter_keys() {
  static const ParameterKeys keys = make_parameter_keys();
  return keys;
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
