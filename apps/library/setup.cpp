#include "apps/library/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"

namespace fairwarp::library {
namespace {

// The rest concern what the library is not told, such as memory, access and running totals.
constexpr std::string_view kKeysOfPartitions =
    "MaxNodes, MaxTime, MinNodes, Priority, PriorityJobFactor, PriorityTier, State";
constexpr std::string_view kKeysOfQos = "Flags, Priority";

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
            .settings = {{"PriorityType", "priority/multifactor"}},
            .has_associations = true,
            .associations = AssociationTree::without_users(),
            .qos = {}};
  for (const std::string_view name : read_positions("partitions", text.partitions)) {
    site.partitions.push_back({.name = std::string(name)});
  }
  for (const std::string_view name : read_positions("qos", text.qos)) site.ensure_qos(name);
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
  const std::string_view keys = is_partition ? kKeysOfPartitions : kKeysOfQos;
  if (!same_word(key, nearest_word(key, read_list(keys)))) {
    throw InputError(fmt::format("{}: of a {} the library takes only {}", whole, family, keys));
  }
}

std::vector<Setting> split_settings(const SetupText& text, const Site& site) {
  std::vector<Setting> settings;
  for (const std::string_view line : text.settings) {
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

/// Turns off the rules that need more than the library is told.
void leave_to_caller(slurm::Config& config, const Notify& notify) {
  const auto turn_off = [&]<class T>(T& setting, std::string_view name) {
    if (std::exchange(setting, T{}) != T{}) {
      notify(fmt::format("{} is left to the library's caller, and has no effect", name));
    }
  };
  turn_off(config.preempt_type, "PreemptType");
  turn_off(config.usage_reset, "PriorityUsageResetPeriod");
  turn_off(config.tree_topology, "TopologyPlugin");
  turn_off(config.enforce_limits, "AccountingStorageEnforce=limits");
  turn_off(config.enforce_qos, "AccountingStorageEnforce=qos");
  turn_off(config.max_memory, "MaxMemPerCPU or MaxMemPerNode");
  // A job that has whole nodes has all their memory.
  config.default_memory = {};
}

slurm::Config configure_library(const SetupText& text, Site& site, const Notify& notify) {
  const slurm::Release release =
      slurm::release_of(slurm::version_to_follow(text.slurm_version, site, notify));
  slurm::Config config = slurm::configure(site, release, split_settings(text, site), notify);
  leave_to_caller(config, notify);
  return config;
}

}  // namespace

Setup::Setup(SetupText given, const Notify& notify)
    : text(std::move(given)),
      site(site_with_names(text)),
      config(configure_library(text, site, notify)) {
  std::vector<TresId> listed;
  if (!text.tres.empty()) {
    for (const std::string_view name : read_positions("tres", text.tres)) {
      listed.push_back(site.tres.add(name));
    }
  }
  tres_count = listed.size();
  if (!config.multifactor_priority) return;
  for (const auto& [tres, weight] : config.priority_weight_tres) {
    const auto found = std::ranges::find(listed, tres);
    if (found == listed.end()) {
      throw InputError(fmt::format("PriorityWeightTRES names {}; add it to the config's tres",
                                   site.tres.name(tres)));
    }
    weighted_tres.push_back(found - listed.begin());
  }
}

}  // namespace fairwarp::library
