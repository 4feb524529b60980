#include "apps/library/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/controller/preemption.hpp"

namespace fairwarp::library {
namespace {

/// A list in which positions count, so that no name may be empty or repeated.
std::vector<std::string_view> read_positions(const char* field, std::string_view list) {
  std::vector<std::string_view> names = read_list(list);
  std::set<std::string> distinct;
  for (const std::string_view name : names) distinct.insert(lower_case(name));
  if (std::cmp_not_equal(distinct.size(), std::ranges::count(list, ',') + 1)) {
    throw InputError(
        fmt::format("{} is '{}'; expected distinct names with commas between", field, list));
  }
  return names;
}

Site site_with_names(const SetupText& text) {
  Site site{.has_settings = true,
            .settings = {{"PriorityType", "priority/multifactor"},
                         {"AccountingStorageEnforce", "limits"}},
            .has_associations = true,
            .associations = AssociationTree::without_users(),
            .qos = {}};
  for (const std::string_view name : read_positions("partitions", text.partitions)) {
    site.partitions.push_back({.name = std::string(name)});
  }
  for (const std::string_view name : read_positions("qos", text.qos)) site.ensure_qos(name);
  site.associations.is_resolved = true;
  return site;
}

void check_named_setting(std::string_view whole, const Site& site) {
  const std::string_view family = whole.substr(0, whole.find('.'));
  const std::string_view key = whole.substr(whole.rfind('.') + 1);
  const std::string_view name =
      whole.substr(family.size() + 1, whole.size() - family.size() - key.size() - 2);
  const bool is_partition = same_word(family, "partition");
  if (is_partition ? !find_named(site.partitions, name)
                   : !same_word(family, "qos") || !find_named(site.qos, name)) {
    throw InputError(fmt::format("{} names none of the config's partitions and QOS", whole));
  }
  if (is_partition && same_word(key, "Nodes")) {
    throw InputError(fmt::format("{}: a node lists its partitions when it is put", whole));
  }
}

std::vector<Setting> split_settings(std::span<const std::string> lines, const Site& site) {
  std::vector<Setting> settings;
  for (const std::string_view line : lines) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("setting '{}': expected KEY=VALUE", line));
    }
    const std::string_view key = trimmed(line.substr(0, equals));
    if (slurm::is_site_override(key)) check_named_setting(key, site);
    settings.push_back({std::string(key), std::string(trimmed(line.substr(equals + 1)))});
  }
  return settings;
}

void refuse_new_resources(const TresCatalog& grown, const TresCatalog& known) {
  if (grown.size() == known.size()) return;
  throw InputError(
      fmt::format("the config's tres does not name {}", grown.name(id_at<TresId>(known.size()))));
}

bool is_named(const Setting& setting) {
  return slurm::is_site_override(setting.key);
}

void check_names_of_qos(const Site& site) {
  const auto check = [&](const std::string& name) {
    if (find_named(site.qos, name)) return;
    throw InputError(fmt::format("the config's qos does not name {}", name));
  };
  for (const Partition& partition : site.partitions) {
    if (!partition.qos.empty()) check(partition.qos);
  }
  for (const Qos& qos : site.qos) std::ranges::for_each(qos.preempts, check);
}

void apply_named(std::span<const Setting> settings, const slurm::Config& config, Site& site,
                 const Notify& notify) {
  const TresCatalog known = site.tres;
  const bool suspended = slurm::suspends_jobs(site, config);
  for (const Setting& setting : settings) {
    try {
      if (!is_named(setting)) {
        throw InputError("only the keys of partitions and QOS can change; make a new engine");
      }
      if (!slurm::override_site(site, setting, notify)) {
        notify(fmt::format("{} is not modelled, and has no effect", setting.key));
      }
      refuse_new_resources(site.tres, known);
      check_names_of_qos(site);
    } catch (const InputError& error) {
      throw InputError(setting, error.message());
    }
  }
  if (!suspended && slurm::suspends_jobs(site, config)) {
    notify("PreemptMode=SUSPEND is not modelled, and has no effect");
  }
}

/// From the cluster-wide settings alone.
slurm::Config configure_library(const SetupText& text, Site& site, const Notify& notify) {
  const slurm::Release release =
      slurm::release_of(slurm::version_to_follow(text.slurm_version, site, notify));
  std::vector<Setting> settings = split_settings(text.settings, site);
  std::erase_if(settings, is_named);
  slurm::Config config = slurm::configure(site, release, settings, notify);
  for (const Unmodelled& setting : std::exchange(site.unmodelled, {})) {
    notify(setting.name + " is not modelled, and has no effect");
  }
  if (std::exchange(config.usage_reset, {}) != slurm::ResetPeriod::kNone) {
    notify("PriorityUsageResetPeriod is left to the library's caller, and has no effect");
  }
  return config;
}

}  // namespace

Setup::Setup(SetupText given, const Notify& notify)
    : text(std::move(given)),
      site(site_with_names(text)),
      config(configure_library(text, site, notify)) {
  if (!text.tres.empty()) tres = TresList(read_positions("tres", text.tres), site.tres);
  config.consumes_memory &= tres.contains(kMemoryTres);
  for (const auto& [weighted, weight] : config.priority_weight_tres) {
    if (!config.multifactor_priority || tres.contains(weighted)) continue;
    throw InputError(fmt::format("PriorityWeightTRES names {}; add it to the config's tres",
                                 site.tres.name(weighted)));
  }
  // These come last, as they do through fairwarp_set(). A saved state has those lines in its
  // config, and its resources must get the same ids again, since their order decides ties.
  std::vector<Setting> named = split_settings(text.settings, site);
  std::erase_if(named, std::not_fn(is_named));
  apply_named(named, config, site, notify);
}

void apply_named_settings(std::span<const std::string> lines, const slurm::Config& config,
                          Site& site, const Notify& notify) {
  apply_named(split_settings(lines, site), config, site, notify);
}

Limits read_limits(std::string_view text, const TresCatalog& catalog) {
  Limits limits;
  if (text.empty()) return limits;
  TresCatalog grown = catalog;
  for (const std::string_view word : read_list(text, ' ')) {
    const std::size_t equals = word.find('=');
    const LimitKey* const key = find_limit_key(word.substr(0, equals), LimitHolder::kAssociation);
    if (key == nullptr || equals == std::string_view::npos) {
      throw InputError(fmt::format(
          "limits has '{}'; expected a limit of an association, such as MaxJobs=4", word));
    }
    set_limit(limits, *key, word.substr(equals + 1), grown);
  }
  refuse_new_resources(grown, catalog);
  return limits;
}

}  // namespace fairwarp::library
