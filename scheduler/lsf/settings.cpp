#include "scheduler/lsf/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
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
void override_key(Record& record, std::string_view prefix, std::string_view key,
                  std::string_view value) {
  if (set_key(record, upper_case(key), value)) return;
  throw InputError(fmt::format("the lsf policy has no such setting; the nearest is {}{}", prefix,
                               nearest_word(key, keys_of(record))));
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

/// `KEY`, or `family.name.KEY`, where the name may itself hold dots.
void override_rule(LsfRules& rules, std::string_view whole, std::string_view value) {
  const std::size_t first_dot = whole.find('.');
  const std::size_t last_dot = whole.rfind('.');
  if (first_dot == last_dot) {
    const bool is_queues = std::ranges::count(keys_of(QueueRules{}), upper_case(whole)) >
                           std::ranges::count(keys_of(rules.parameters), upper_case(whole));
    if (!is_queues) return override_key(rules.parameters, "", whole, value);
    throw InputError(fmt::format("it is a queue's setting; try queue.{}.{}",
                                 rules.default_queue().name, upper_case(whole)));
  }
  const std::string family = lower_case(whole.substr(0, first_dot));
  const std::string name(whole.substr(first_dot + 1, last_dot - first_dot - 1));
  const auto apply = [&](auto& record) {
    override_key(record, whole.substr(0, last_dot + 1), whole.substr(last_dot + 1), value);
  };
  if (family == "queue") return apply(record_named(rules.queues, "queue", name));
  if (family == "hpart") return apply(record_named(rules.host_partitions, "host partition", name));
  if (family == "group") return apply(rules.user_groups[name]);
  if (family != "user" && family != "host") {
    throw InputError("expected it to begin with queue, user, group, host or hpart");
  }
  for (const std::string& row : rows_named(name)) {
    if (family == "user") {
      apply(rules.users[row]);
    } else {
      apply(rules.hosts.try_emplace(row, limits_of_host(rules, row)).first->second);
    }
  }
}

/// The names to which the workload's users answer, with their groups'.
std::set<std::string> names_of_users(const LsfRules& rules, const Workload& workload) {
  const AssociationTree& tree = workload.site.associations;
  std::set<std::string> names{"default"};
  for (std::uint32_t i = 0; i < tree.size(); ++i) names.insert(tree.name(AssocId{i}));
  for (const JobDetails& job : workload.jobs.all_details) names.insert(job.group);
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
  for (const Setting& setting : settings) {
    try {
      override_rule(rules, setting.key, setting.value);
      check_groups(rules);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--set {}={}: {}", setting.key, setting.value, error.what()));
    }
  }
  return rules;
}

void note_idle_settings(const LsfRules& rules, const Workload& workload,
                        std::span<const Setting> settings, const Notify& notify) {
  if (settings.empty() || workload.jobs.size() == 0) return;
  const std::set<std::string> users = names_of_users(rules, workload);
  for (const Setting& setting : settings) {
    const std::string& key = setting.key;
    const std::size_t first_dot = key.find('.');
    const std::string family = lower_case(key.substr(0, first_dot));
    if (family != "user" && family != "group" && family != "host") continue;
    const std::string name = key.substr(first_dot + 1, key.rfind('.') - first_dot - 1);
    const auto applies = [&](const std::string& row) {
      return family == "host" ? is_row_of_a_host(rules, workload.site.nodes, row)
                              : users.contains(row.substr(0, row.find('@'))) || users.contains(row);
    };
    if (std::ranges::any_of(rows_named(name), applies)) continue;
    notify(fmt::format("{} applies to no {}", excerpt(key),
                       family == "host" ? "host of the machine" : "user of the workload"));
  }
}

std::vector<Setting> settings_of(const LsfRules& rules, std::span<const Setting> given) {
  std::vector<Setting> settings;
  for (auto& [key, value] : values_of(rules.parameters)) {
    settings.push_back({std::string(key), std::move(value)});
  }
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
