#include "scheduler/slurm/config/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/formats/slurm/machine/precedence.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/controller/preemption.hpp"

namespace fairwarp::slurm {
namespace {

/// Slurm passes over an item of SchedulerParameters that it cannot read, and so does this.
void apply_site_setting(Config& config, const SiteSetting& setting, ConfigReading& reading,
                        const Notify& notify) {
  const auto apply_if_known = [&](std::string_view key, std::string_view value) {
    const bool is_known = cluster_keys().find(key) != nullptr;
    if (is_known) set_cluster_key(config, key, value, reading);
    return is_known;
  };
  if (!same_word(setting.key, kSchedulerParameters)) {
    if (!setting.value.empty()) apply_if_known(setting.key, setting.value);
    return;
  }
  for (const auto& [key, value] : split_parameters(setting.value)) {
    try {
      if (!apply_if_known(key, value)) reading.unmodelled.insert(key);
    } catch (const InputError& error) {
      notify(fmt::format("{}: {}={}: {}; the default is used", setting.origin.text(), key, value,
                         error.what()));
    }
  }
}

void apply_site_settings(Config& config, const Site& site, ConfigReading& reading,
                         const Notify& notify) {
  config.multifactor_priority = config.release.multifactor_by_default;
  config.multifactor = {};
  config.enforce_limits = false;
  for (const SiteSetting& setting : site.settings) {
    if (site.setting(setting.key).data() != setting.value.data()) continue;  // a later line wins
    try {
      apply_site_setting(config, setting, reading, notify);
    } catch (const InputError& error) {
      throw InputError(setting.origin, setting.key + "=" + setting.value + ": " + error.message());
    }
  }
  const bool has_daemon = site.has_associations ||
                          lower_case(site.setting("AccountingStorageType")).ends_with("slurmdbd");
  if (!has_daemon && (config.multifactor.weight_age | config.multifactor.weight_fairshare) != 0) {
    notify("without slurmdbd, Slurm gives age and fairshare no weight");
    config.multifactor.weight_age = config.multifactor.weight_fairshare = 0;
  }
}

/// The items of a value in lower case and in order, since scontrol prints them in its own way.
std::set<std::string> items_of(std::string_view value) {
  std::set<std::string> items;
  for (const std::string_view item : read_list(value)) items.insert(lower_case(item));
  return items;
}

/// Names the settings in which slurm.conf and the controller's report differ.
void note_overruled_settings(const Config& followed, const Site& site, const Notify& notify) {
  Site other{.settings = site.overruled_settings,
             .tres = site.tres,
             .has_associations = site.has_associations};
  Config overruled(followed.release);
  ConfigReading reading{other.tres};
  const std::string_view outcome =
      what_is_followed(site.follows_controller ? Precedence::kController : Precedence::kSlurmConf);
  try {
    apply_site_settings(overruled, other, reading, [](const Message&) {});
  } catch (const InputError& error) {
    return notify(error.message() + "; " + outcome);
  }
  const std::vector<Setting> shown = settings_of(site.follows_controller ? followed : overruled);
  const std::vector<Setting> written = settings_of(site.follows_controller ? overruled : followed);
  std::vector<std::string> changes;
  for (const auto& [key, value] : shown) {
    const auto same = std::ranges::find(written, key, &Setting::key);
    if (same == written.end() || items_of(same->value) == items_of(value)) continue;
    changes.push_back(
        fmt::format("{}={} (not {})", key, value, same->value.empty() ? "none" : same->value));
  }
  if (changes.empty()) return;
  notify(fmt::format("the controller has {}, unlike slurm.conf; {}", fmt::join(changes, ", "),
                     outcome));
}

void check_together(const Config& config) {
  if (config.bf_interval == Duration::zero()) {
    throw InputError("bf_interval is 0; give seconds, or -1 to turn backfill off");
  }
  if (config.bf_window < config.bf_resolution) {
    throw InputError("bf_window, in minutes, is shorter than bf_resolution, in seconds");
  }
}

}  // namespace

Config configure(Site& site, Release release, std::span<const Setting> overrides,
                 const Notify& notify) {
  Config config(release);
  ConfigReading reading{site.tres};
  if (site.has_settings) apply_site_settings(config, site, reading, notify);
  if (!site.overruled_settings.empty()) note_overruled_settings(config, site, notify);
  apply_each(overrides, [&](const Setting& setting) {
    if (!is_site_override(setting.key)) {
      return set_cluster_key(config, setting.key, setting.value, reading);
    }
    if (!override_site(site, setting, notify)) reading.unmodelled.insert(setting.key);
    config.site_overrides.push_back(setting);
  });
  check_together(config);
  if (suspends_jobs(site, config)) reading.unmodelled.insert("PreemptMode=SUSPEND or GANG");
  for (const Unmodelled& each : site.unmodelled) {
    if (each.reach == Reach::kPartition) reading.unmodelled.insert(each.name);
  }
  for (const std::string& what : reading.unmodelled)
    notify(what + " is not modelled, and has no effect");
  return config;
}

std::vector<Setting> settings_of(const Config& config) {
  std::vector<Setting> settings;
  cluster_keys().list(config, settings);
  settings.insert(settings.end(), config.site_overrides.begin(), config.site_overrides.end());
  return settings;
}

std::string version_to_follow(std::string_view asked, const Site& site, const Notify& notify) {
  const std::string_view named = asked.empty() ? site.version : asked;
  if (named.empty()) return std::string(kNewestRelease);
  const bool is_too_old = asked.empty() && is_older_than_modelled(named);
  if (is_too_old || is_newer_than_modelled(named)) {
    notify(fmt::format("Slurm {} is not modelled; the rules of {} are used", named,
                       is_too_old ? kOldestRelease : kNewestRelease));
  }
  return std::string(is_too_old ? kOldestRelease : named);
}

}  // namespace fairwarp::slurm
