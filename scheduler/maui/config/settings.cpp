#include "scheduler/maui/config/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/formats/slurm/values.hpp"
#include "host/settings/key_notices.hpp"
#include "host/text/words.hpp"
#include "scheduler/maui/config/names.hpp"
#include "scheduler/maui/config/parameters.hpp"

namespace fairwarp::maui {
namespace {

std::optional<CredentialKind> credential_kind_of(const Parameter& parameter) {
  const auto* const line = std::ranges::find(kCredentialLines, parameter.name);
  if (line == kCredentialLines.end()) return std::nullopt;
  return id_at<CredentialKind>(line - kCredentialLines.begin());
}

/// The lines of maui.cfg that say the same.
ConfigFile config_of_overrides(std::span<const Setting> overrides) {
  ConfigFile config;
  apply_each(overrides, [&](const Setting& setting) {
    const auto& [key, value] = setting;
    const std::size_t dot = key.rfind("].");
    const std::string line =
        dot == key.npos ? fmt::format("{} {}", key, value)
                        : fmt::format("{}] {}={}", key.substr(0, dot), key.substr(dot + 2), value);
    try {
      const std::size_t before = config.parameters.size();
      read_config_line(line, {}, config);
      if (config.parameters.size() == before) throw InputError("expected a value");
    } catch (const InputError&) {
      throw InputError(
          "expected a parameter of maui.cfg, as in FSDECAY=0.8 or 'GROUPCFG[atlas].FSTARGET=80'");
    }
  });
  return config;
}

class SettingsReader {
 public:
  explicit SettingsReader(const Notify& notify) : notify_(notify), remarks_(notify) {
    ConfigFile defaults;
    for (const std::string_view line : read_list(kDefaultParameters))
      read_config_line(line, {}, defaults);
    for (const Parameter& parameter : defaults.parameters) take(parameter);
  }

  void take(Parameter parameter) {
    if (const std::string_view present = present_name_of(parameter.name); !present.empty()) {
      remark(parameter, parameter.name,
             fmt::format("is taken for {}, which is how Maui 3.3.1 spells it", present));
      parameter.name = present;
    }
    bool is_modelled = false;
    try {
      is_modelled = apply(parameter);
    } catch (const InputError& error) {
      const std::string problem = fmt::format("{} is {}: {}", parameter.full_name(),
                                              excerpt(parameter.value), error.what());
      if (!is_override(parameter)) throw InputError(parameter.origin, problem);
      throw InputError(option("set") + ": " + problem,
                       Setting{parameter.full_name(), parameter.value});
    }
    is_modelled ? keep(parameter) : pass_over(parameter);
  }

  Settings finish() && {
    PriorityRules& rules = settings_.priority;
    rules.allows_negative = settings_.enables_negative || settings_.rejects_negative;
    rules.windows = Windows::of(rules.windows.depth, settings_.decay, rules.windows.is_ratio);
    if (settings_.backfill == Settings::Backfill::kNone) {
      settings_.reserving = Settings::Reserving::kNever;
    }
    if (!unmodelled_.empty()) {
      notify_(fmt::format("{}: not modelled, though they may change the schedule: {}", file_,
                          fmt::join(unmodelled_, ", ")));
    }
    if (settings_.weighs(Factor::kSwap) || settings_.weighs(Factor::kDisk)) {
      notify_("SWAPWEIGHT and DISKWEIGHT have no effect, since a history's jobs ask for neither");
    }
    remark_on_idle_targets();
    return std::move(settings_);
  }

 private:
  /// Sites often set a target and FSWEIGHT, and leave the subweight at 0.
  void remark_on_idle_targets() const {
    if (settings_.usage == Settings::Usage::kNone) return;
    const auto has_target = [](const auto& named) {
      return named.second.scoring.goal.moves_priority();
    };
    for (std::size_t kind = 0; kind < kCredentialKinds; ++kind) {
      const std::size_t factor = index(Factor::kFsUser) + kind;
      if (settings_.weighs(id_at<Factor>(factor)) ||
          std::ranges::none_of(settings_.credentials[kind], has_target)) {
        continue;
      }
      notify_(fmt::format("{} FSTARGET moves no priority, since FSWEIGHT or {}WEIGHT is 0",
                          kCredentialLines[kind], kFactorNames[factor]));
    }
  }

  bool apply(const Parameter& parameter) {
    // Elsewhere an index names one of Maui's own partitions, of which only the first is modelled.
    const bool takes_index = credential_kind_of(parameter) ||
                             parameter.name == "RESERVATIONDEPTH" ||
                             parameter.name == "RESERVATIONQOSLIST";
    if (!takes_index && !parameter.index.empty() && parameter.index != "0") return false;
    if (parameter_keys().find(parameter.name) == nullptr) return false;
    ParameterReading reading{parameter};
    const bool is_modelled =
        parameter_keys().set(settings_, parameter.name, parameter.value, reading);
    if (!reading.remark.empty())
      remark(parameter, parameter.name + " " + parameter.value, reading.remark);
    return is_modelled;
  }

  static bool is_override(const Parameter& parameter) { return parameter.origin.file.empty(); }

  void keep(Parameter parameter) {
    if (parameter.index == "0" && parameter.key.empty()) parameter.index.clear();
    std::vector<Setting>& kept = settings_.in_force;
    const auto [place, is_new] =
        places_.try_emplace(lower_case(parameter.full_name()), kept.size());
    if (is_new) kept.push_back({parameter.full_name()});
    kept[place->second].value = parameter.value;
  }

  void pass_over(const Parameter& parameter) {
    const std::optional<CredentialKind> kind = credential_kind_of(parameter);
    if (is_override(parameter)) {
      const std::string& key = kind ? parameter.key : parameter.name;
      const KeyNames& keys =
          kind ? static_cast<const KeyNames&>(credential_keys(*kind)) : parameter_keys();
      throw InputError(Setting{parameter.full_name(), parameter.value},
                       fmt::format(kNotModelledByMaui, fmt::arg("nearest", keys.nearest(key))));
    }
    const bool is_off = parameter.key == "TYPE" && same_word(parameter.value, "NONE");
    if (is_housekeeping(parameter.name) || is_off) return;
    const std::string name = kind ? parameter.name + " " + parameter.key : parameter.name;
    file_ = parameter.origin.file;
    if (said_.insert(name).second) {
      unmodelled_.push_back(fmt::format("{} (line {})", name, parameter.origin.line));
    }
  }

  void remark(const Parameter& parameter, const std::string& subject, std::string_view text) {
    remarks_.give(subject, is_override(parameter) ? option("set") : parameter.origin.text(),
                  fmt::format("{} {}", subject, text));
  }

  const Notify& notify_;
  KeyNotices remarks_;
  Settings settings_;
  /// Where each key, in lower case, is in Settings::in_force.
  std::map<std::string, std::size_t> places_;
  std::set<std::string> said_;
  std::string file_;
  std::vector<std::string> unmodelled_;
};

}  // namespace

bool Settings::weighs(Factor factor) const {
  std::size_t component = 0;
  while (first_factor(component + 1) <= index(factor)) ++component;
  return priority.components[component].weight != 0 && priority.factors[index(factor)].weight != 0;
}

std::string_view Settings::value_of(std::string_view name) const {
  const auto found = std::ranges::find(in_force, name, &Setting::key);
  return found == in_force.end() ? std::string_view() : found->value;
}

Settings read_settings(const ConfigFile* file, std::span<const Setting> overrides,
                       const Notify& notify) {
  SettingsReader reader(notify);
  if (file != nullptr) {
    for (const Parameter& parameter : file->parameters) reader.take(parameter);
  }
  for (const Parameter& parameter : config_of_overrides(overrides).parameters)
    reader.take(parameter);
  return std::move(reader).finish();
}

}  // namespace fairwarp::maui
