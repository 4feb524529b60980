#include "scheduler/slurm/config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/controller/preemption.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::string_view kSchedulerParameters = "SchedulerParameters";

/// Settings that change a schedule and are not modelled, unless they are off.
constexpr std::string_view kUnmodelled =
    "bf_max_time,bf_continue,bf_yield_interval,bf_yield_sleep,max_sched_time,max_rpc_cnt,"
    "sched_min_interval,bf_running_job_reserve,bf_busy_nodes,bf_licenses,defer_batch,"
    "time_min_as_soft_limit,bf_topopt_enable,bf_allow_magnetic_slot,TopologyParam,"
    "kill_invalid_depend,DependencyParameters,PrioritySiteFactorPlugin,JobSubmitPlugins,"
    "SuspendProgram,CompleteWait,DefCpuPerGPU,DefMemPerGPU,MCSPlugin";

/// Items of SchedulerParameters that cannot change a schedule.
constexpr std::string_view kWithoutEffect =
    "nohold_on_prolog_fail,enable_user_top,ignore_numa,max_script_size,"
    "max_depend_depth,max_array_tasks,salloc_wait_nodes,sbatch_wait_nodes,no_env_cache,"
    "requeue_setup_env_fail,step_retry_count,step_retry_time,spec_cores_first";

bool is_listed(std::string_view list, std::string_view word) {
  return same_word(word, nearest_word(word, read_list(list)));
}

bool is_off(std::string_view value) {
  return is_blank(value) || is_listed("0,no,off,unlimited", value) ||
         lower_case(value).ends_with("/none");
}

const Key* find_key(std::string_view name) {
  const std::span<const Key> keys = modelled_keys();
  const auto found =
      std::ranges::find_if(keys, [&](const Key& key) { return same_word(key.name, name); });
  return found == keys.end() ? nullptr : &*found;
}

/// A list such as `bf_window=2880,defer`, in which a bare name means yes.
std::vector<Setting> scheduler_parameters(std::string_view list) {
  std::vector<Setting> items;
  for (std::string_view item : read_list(list)) {
    if (item.starts_with('=')) item.remove_prefix(1);
    const std::size_t equals = item.find('=');
    items.push_back({std::string(item.substr(0, equals)),
                     equals == std::string::npos ? "yes" : std::string(item.substr(equals + 1))});
  }
  return items;
}

/// Its items were once SchedulerParameters, with a prefix.
void read_preempt_parameters(Draft& draft, std::string_view list) {
  for (const auto& [key, value] : scheduler_parameters(is_off(list) ? "" : list)) {
    if (const Key* const known = find_key("preempt_" + key)) {
      known->read(draft, value);
    } else {
      draft.unmodelled.push_back("PreemptParameters=" + key);
    }
  }
}

/// Returns whether the key is known.
bool apply_known(Draft& draft, std::string_view key, std::string_view value) {
  if (const Key* const known = find_key(key)) {
    known->read(draft, value);
  } else if (same_word(key, "PreemptParameters")) {
    read_preempt_parameters(draft, value);
  } else if (!is_listed(kUnmodelled, key)) {
    return is_listed(kWithoutEffect, key);
  } else if (!is_off(value)) {
    draft.unmodelled.emplace_back(nearest_word(key, read_list(kUnmodelled)));
  }
  return true;
}

/// Slurm passes over an item of SchedulerParameters that it cannot read, and so does this.
void apply_site_setting(Draft& draft, const SiteSetting& setting, const Notify& notify) {
  if (!same_word(setting.key, kSchedulerParameters)) {
    if (!setting.value.empty()) apply_known(draft, setting.key, setting.value);
    return;
  }
  for (const auto& [key, value] : scheduler_parameters(setting.value)) {
    try {
      if (!apply_known(draft, key, value)) draft.unmodelled.push_back(key);
    } catch (const InputError& error) {
      notify(fmt::format("{}: {}={}: {}; the default is used", setting.origin, key, value,
                         error.what()));
    }
  }
}

void apply_site_settings(Draft& draft, const Site& site, const Notify& notify) {
  Config& config = draft.config;
  config.multifactor_priority = config.release.multifactor_by_default;
  config.multifactor = {};
  config.enforce_limits = false;
  for (const SiteSetting& setting : site.settings) {
    if (site.setting(setting.key).data() != setting.value.data()) continue;  // a later line wins
    try {
      apply_site_setting(draft, setting, notify);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: {}={}: {}", setting.origin, setting.key, setting.value, error.what()));
    }
  }
  const bool has_daemon = site.has_associations ||
                          lower_case(site.setting("AccountingStorageType")).ends_with("slurmdbd");
  if (!has_daemon && (config.multifactor.weight_age | config.multifactor.weight_fairshare) != 0) {
    notify("without slurmdbd, Slurm gives age and fairshare no weight");
    config.multifactor.weight_age = config.multifactor.weight_fairshare = 0;
  }
}

void apply_cluster_override(Draft& draft, std::string_view key, std::string_view value) {
  if (apply_known(draft, key, value)) return;
  std::vector<std::string_view> names = read_list(kUnmodelled);
  names.push_back(kSchedulerParameters);
  for (const Key& known : modelled_keys()) names.push_back(known.name);
  throw InputError(fmt::format("fairwarp knows no setting {}; the nearest is {}", key,
                               nearest_word(key, names)));
}

void apply_override(Draft& draft, Site& site, const Setting& setting, const Notify& notify) {
  if (is_site_override(setting.key)) {
    if (!override_site(site, setting, notify)) draft.unmodelled.push_back(setting.key);
    draft.config.site_overrides.push_back(setting);
  } else if (same_word(setting.key, kSchedulerParameters)) {
    for (const auto& [key, value] : scheduler_parameters(setting.value)) {
      apply_cluster_override(draft, key, value);
    }
  } else {
    apply_cluster_override(draft, setting.key, setting.value);
  }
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
  Draft draft{Config(release), site.tres};
  if (site.has_settings) apply_site_settings(draft, site, notify);
  for (const Setting& setting : overrides) {
    try {
      apply_override(draft, site, setting, notify);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--set {}={}: {}", setting.key, setting.value, error.what()));
    }
  }
  check_together(draft.config);
  if (suspends_jobs(site, draft.config))
    draft.unmodelled.emplace_back("PreemptMode=SUSPEND or GANG");
  for (const std::string& what : std::set(draft.unmodelled.begin(), draft.unmodelled.end())) {
    notify(fmt::format("{} is not modelled, and has no effect", what));
  }
  return draft.config;
}

std::vector<Setting> settings_of(const Config& config) {
  std::vector<Setting> settings;
  for (const Key& key : modelled_keys()) {
    settings.push_back({std::string(key.name), key.write(config)});
  }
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
