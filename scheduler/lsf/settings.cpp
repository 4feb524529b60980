#include "scheduler/lsf/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <set>

#include "host/formats/lsf/config_files.hpp"
#include "host/formats/lsf/host_names.hpp"
#include "host/formats/lsf/keys.hpp"
#include "host/formats/lsf/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp::lsf {
namespace {

void add_default_queues(const Site& site, LsfRules& rules) {
  const auto add = [&](const std::string& name, std::uint32_t priority) {
    QueueRules& queue = rules.queues.emplace_back(QueueRules{.name = name});
    set_key(queue, "PRIORITY", std::to_string(priority));
    // A host partition's fairshare takes its place.
    if (rules.host_partitions.empty()) set_key(queue, "FAIRSHARE", "USER_SHARES[[default, 1]]");
  };
  for (const Partition& partition : site.partitions) add(partition.name, partition.tier);
  if (!rules.queues.empty()) return;
  const Names& named = rules.parameters.default_queues;
  add(named.empty() ? "normal" : named.front(), 1);
}

template <class Record>
Record& record_named(std::vector<Record>& records, std::string_view kind, std::string_view name) {
  std::vector<std::string_view> names;
  for (Record& record : records) {
    if (same_word(record.name, name)) return record;
    names.emplace_back(record.name);
  }
  throw InputError(fmt::format("there is no {} '{}'{}{}", kind, name,
                               names.empty() ? "" : "; the nearest is ",
                               names.empty() ? "" : nearest_word(name, names)));
}

/// As in the first column of a table: `node[1-8]` is eight rows.
Names rows_named(std::string_view name) {
  Names rows = same_word(name, "default") ? Names{"default"} : expand_names(name);
  if (rows.empty()) throw InputError("expected a name between the dots");
  return rows;
}

void override_parameter(LsfRules& rules, std::string_view key, std::string_view value) {
  const KeyNames::Known* const of_queue = keys_of(QueueRules{}).find(key);
  if (of_queue != nullptr && keys_of(rules.parameters).find(key) == nullptr) {
    throw InputError(fmt::format("it is a queue's setting; try queue.{}.{}",
                                 rules.default_queue().name, of_queue->name));
  }
  keys_of(rules.parameters).set(rules.parameters, key, trimmed(value));
}

void override_rule(LsfRules& rules, const Setting& setting) {
  const std::optional<NamedKey> named = NamedKey::split(setting.key);
  if (!named) return override_parameter(rules, setting.key, setting.value);
  const std::string family = lower_case(named->family);
  if (family != "queue" && family != "user" && family != "group" && family != "host" &&
      family != "hpart") {
    throw InputError("expected it to begin with queue, user, group, host or hpart");
  }
  const std::string& name = named->name;
  const auto set = [&](auto& record) { return set_key(record, named->key, setting.value); };
  const auto set_user = [&](const std::string& row) { return set(rules.users[row]); };
  const auto set_host = [&](const std::string& row) {
    return set(rules.hosts.try_emplace(row, limits_of_host(rules, row)).first->second);
  };
  set_named_key(setting.key, *named, keys_of(rules.parameters),
                {{"queue", keys_of(QueueRules{}),
                  [&] { return set(record_named(rules.queues, "queue", name)); }},
                 {"user", keys_of(UserSlotLimits{}),
                  [&] { return std::ranges::all_of(rows_named(name), set_user); }},
                 {"group", keys_of(UserGroup{}), [&] { return set(rules.user_groups[name]); }},
                 {"host", keys_of(HostSlotLimits{}),
                  [&] { return std::ranges::all_of(rows_named(name), set_host); }},
                 {"hpart", keys_of(HostPartition{}), [&] {
                    return set(record_named(rules.host_partitions, "host partition", name));
                  }}});
}

/// The names to which the workload's users answer, with their groups'.
std::set<std::string> names_of_users(const LsfRules& rules, const Workload& workload) {
  const AssociationTree& tree = workload.site.associations;
  std::set<std::string> names{"default"};
  for (std::uint32_t i = 0; i < tree.size(); ++i) names.insert(tree.name(AssocId{i}));
  for (const SharedDetails& job : workload.jobs.all_details) names.insert(job->group);
  for (const auto& [name, group] : rules.user_groups) {
    if (!group.members.empty()) names.insert(name);
  }
  return names;
}

bool is_row_of_a_host(const LsfRules& rules, const Nodes& nodes, const std::string& row) {
  if (row != "default") return nodes.find(row).has_value();
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    if (!rules.hosts.contains(nodes.name(NodeId{i}))) return true;
  }
  return false;
}

}  // namespace

LsfRules rules_in_force(const Site& site, std::span<const Setting> settings) {
  const auto* const given = site.rules<LsfRules>();
  LsfRules rules = given != nullptr ? *given : LsfRules{};
  if (rules.queues.empty()) add_default_queues(site, rules);
  apply_each(settings, [&](const Setting& setting) {
    override_rule(rules, setting);
    check_groups(rules);
  });
  return rules;
}

void note_idle_settings(const LsfRules& rules, const Workload& workload,
                        std::span<const Setting> settings, const Notify& notify) {
  if (settings.empty() || workload.jobs.size() == 0) return;
  const std::set<std::string> users = names_of_users(rules, workload);
  for (const Setting& setting : settings) {
    const NamedKey named = NamedKey::split(setting.key).value_or(NamedKey{});
    const std::string family = lower_case(named.family);
    if (family != "user" && family != "group" && family != "host") continue;

    const auto applies = [&](const std::string& row) {
      return family == "host" ? is_row_of_a_host(rules, workload.site.nodes, row)
                              : users.contains(row.substr(0, row.find('@'))) || users.contains(row);
    };
    if (std::ranges::any_of(rows_named(named.name), applies)) continue;
    notify(fmt::format("{} applies to no {}", excerpt(setting.key),
                       family == "host" ? "host of the machine" : "user of the workload"));
  }
}

std::vector<Setting> settings_of(const LsfRules& rules, std::span<const Setting> given) {
  std::vector<Setting> settings;
  keys_of(rules.parameters).list(rules.parameters, settings);
  for (const QueueRules& queue : rules.queues) {
    for (const auto& [key, value] : queue.given) {
      settings.push_back({fmt::format("queue.{}.{}", queue.name, key), value});
    }
  }
  for (const Setting& setting : given) {
    const auto is_same = [&](const Setting& listed) { return same_word(listed.key, setting.key); };
    const bool is_row = setting.key.find('.') != std::string::npos &&
                        !lower_case(setting.key).starts_with("queue.");
    if (is_row || std::ranges::none_of(settings, is_same)) settings.push_back(setting);
  }
  return settings;
}

}  // namespace fairwarp::lsf
