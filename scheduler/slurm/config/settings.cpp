#include "scheduler/slurm/config/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/formats/slurm/machine/check_keys.hpp"
#include "host/formats/slurm/machine/precedence.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/controller/preemption.hpp"

namespace fairwarp::slurm {
namespace {

/// Sets keys of slurm.conf, and lists in the site those that are passed over.
class ClusterSettings {
 public:
  ClusterSettings(Config& config, Site& site, const Notify& notify)
      : config_(config), site_(site), notices_(notify) {}

  /// Slurm passes over an item of SchedulerParameters or PriorityFlags that it cannot read, and so
  /// does this. The reader of the file has named the keys that are unknown.
  void take_from_site(const SiteSetting& setting) {
    if (same_word(setting.key, kSchedulerParameters)) {
      for (const auto& [item, value] : split_parameters(setting.value)) {
        take_site_parameter({item, value, setting.origin});
      }
    } else if (same_word(setting.key, kPriorityFlags)) {
      take({setting.key, known_flags(setting), setting.origin});
    } else if (!setting.value.empty()) {
      take(setting);
    }
  }

  /// Throws InputError for a key that is unknown, or that only the site's files can set.
  void take_override(const Setting& setting) {
    const bool is_list = same_word(setting.key, kSchedulerParameters);
    for (const auto& [key, value] :
         is_list ? split_parameters(setting.value) : std::vector{setting}) {
      const ManualKey* const entry = find_cluster_key(key);
      if (entry == nullptr || entry->support == KeySupport::kModelled) cluster_keys().at(key);
      std::erase_if(site_.unmodelled, [&](const Unmodelled& each) {
        return entry != nullptr && each.holder.empty() && each.name == entry->name();
      });
      const std::size_t known = site_.unmodelled.size();
      take({key, value, {"set for this run"}});
      for (Unmodelled& added : std::span(site_.unmodelled).subspan(known)) added.is_override = true;
    }
  }

 private:
  static constexpr std::string_view kPriorityFlags = "PriorityFlags";

  /// A key of slurm.conf, or an item of SchedulerParameters.
  static const ManualKey* find_cluster_key(std::string_view key) {
    const ManualKey* const own = find_manual_key(KeyPlace::kCluster, key);
    return own != nullptr ? own : find_manual_key(KeyPlace::kCluster, kSchedulerParameters, key);
  }

  void take_site_parameter(const SiteSetting& item) {
    if (find_manual_key(KeyPlace::kCluster, kSchedulerParameters, item.key) == nullptr) {
      return note_unknown_value(kSchedulerParameters, item.key, item.origin);
    }
    try {
      if (same_word(item.key, "bf_interval") && item.value == "0") {
        throw InputError("expected seconds, or -1 to turn backfill off");
      }
      take(item);
    } catch (const InputError& error) {
      notices_.notify()(fmt::format("{}: {}={}: {}; the default is used", item.origin.text(),
                                    item.key, item.value, error.what()));
    }
  }

  std::string known_flags(const SiteSetting& setting) {
    std::vector<std::string_view> flags =
        read_list(is_blank(setting.value) ? "" : std::string_view(setting.value));
    std::erase_if(flags, [&](std::string_view flag) {
      if (find_manual_key(KeyPlace::kCluster, kPriorityFlags, flag) != nullptr) return false;
      note_unknown_value(kPriorityFlags, flag, setting.origin);
      return true;
    });
    return fmt::format("{}", fmt::join(flags, ","));
  }

  void take(const SiteSetting& setting) {
    const KeyNames::Known* const row = cluster_keys().find(setting.key);
    if (row != nullptr && row->support == KeySupport::kModelled) {
      ConfigReading reading{site_.tres};
      set_cluster_key(config_, setting.key, setting.value, reading);
      for (const std::string& part : reading.unmodelled) {
        take_passed_over(row->name, part.substr(part.find('=') + 1), setting.origin);
      }
      return;
    }
    const ManualKey* const entry = find_cluster_key(setting.key);
    if (entry == nullptr || entry->value.empty()) {
      return add_unmodelled(KeyPlace::kCluster, setting, site_);
    }
    if (entry->support == KeySupport::kNotModelled && !is_switched_off(setting.value)) {
      site_.unmodelled.push_back(
          {entry->value, setting.origin.text() + ": " + excerpt(setting.value), entry->reach});
    }
  }

  /// For a value of a key that is otherwise modelled.
  void take_passed_over(const std::string& key, const std::string& value, const FileLine& origin) {
    if (find_manual_key(KeyPlace::kCluster, key, value) == nullptr) {
      return note_unknown_value(key, value, origin);
    }
    add_unmodelled(KeyPlace::kCluster, {key, value, origin}, site_);
  }

  void note_unknown_value(std::string_view key, std::string_view value, const FileLine& origin) {
    notices_.give(
        value, origin.text(),
        fmt::format("{} in {} is not known and has no effect; did you mean {}?", excerpt(value),
                    key, nearest_manual_key(KeyPlace::kCluster, value, key)));
  }

  Config& config_;
  Site& site_;
  KeyNotices notices_;
};

void apply_site_settings(Config& config, Site& site, const Notify& notify) {
  ClusterSettings settings(config, site, notify);
  config.multifactor_priority = config.release.multifactor_by_default;
  config.multifactor = {};
  config.enforce_limits = false;
  for (const SiteSetting& setting : site.settings) {
    if (site.setting(setting.key).data() != setting.value.data()) continue;  // a later line wins
    try {
      settings.take_from_site(setting);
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
  const std::string_view outcome =
      what_is_followed(site.follows_controller ? Precedence::kController : Precedence::kSlurmConf);
  try {
    apply_site_settings(overruled, other, say_nothing);
  } catch (const InputError& error) {
    return notify(error.message() + "; " + outcome);
  }
  // Unless slurm.conf sets it, no cap applies here, and the controller shows its default.
  if (std::min(followed.max_job_count, overruled.max_job_count) == 0) {
    overruled.max_job_count = followed.max_job_count;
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

/// select/linear has no default for SelectTypeParameters, so it counts memory only if they say so.
bool asks_for_memory(const Site& site, std::span<const Setting> overrides) {
  constexpr std::string_view kKey = "SelectTypeParameters";
  std::string_view flags = site.setting(kKey);
  for (const Setting& setting : overrides) {
    if (same_word(setting.key, kKey)) flags = setting.value;
  }
  return lower_case(flags).find("_memory") != std::string::npos;
}

bool preempts_by_priority(const Site& site, const Config& config) {
  const auto asks = [](const auto& owner) {
    return owner.preempt_mode.find("priority") != std::string::npos;
  };
  return asks(config) || std::ranges::any_of(site.partitions, asks) ||
         std::ranges::any_of(site.qos, asks);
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
  if (site.has_settings) apply_site_settings(config, site, notify);
  if (!site.overruled_settings.empty()) note_overruled_settings(config, site, notify);
  ClusterSettings cluster(config, site, notify);
  apply_each(overrides, [&](const Setting& setting) {
    if (!is_site_override(setting.key)) return cluster.take_override(setting);
    if (!override_site(site, setting, notify)) {
      site.unmodelled.push_back(
          {.name = setting.key, .detail = "set for this run", .is_override = true});
    }
    config.site_overrides.push_back(setting);
  });
  if (!config.cons_tres) config.consumes_memory = asks_for_memory(site, overrides);
  check_together(config);
  if (config.dragonfly && (!config.cons_tres || config.cons_res)) {
    site.unmodelled.push_back({"TopologyParam=Dragonfly", "outside cons_tres it is a plain tree"});
  }
  if (same_word(site.setting("PriorityType"), "priority/fairwarp") &&
      lower_case(site.setting("PriorityParameters")).find("order=") != std::string::npos) {
    site.unmodelled.push_back({"PriorityParameters=order", "priorities go by the weights"});
  }
  if (suspends_jobs(site, config)) {
    site.unmodelled.push_back({"PreemptMode=SUSPEND or GANG", "no job is suspended"});
  }
  if (preempts_by_priority(site, config)) {
    site.unmodelled.push_back({"PreemptMode=PRIORITY", "a job may preempt one of higher priority"});
  }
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
