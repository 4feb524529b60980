#include "host/formats/lsf/read_site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "host/formats/lsf/config_files.hpp"
#include "host/formats/lsf/host_names.hpp"
#include "host/formats/lsf/saved_bqueues.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::lsf {
namespace {

/// LSF asks each host for its CPUs, so only MXJ tells its size. If no host has one, the machine is
/// left to the flags or the history.
void add_hosts(const LsfRules& rules, Nodes& nodes, const Notify& notify) {
  const std::set<std::string> named = named_hosts(rules);
  std::vector<std::string> names(named.begin(), named.end());
  std::ranges::sort(names, node_name_precedes);
  std::uint32_t largest = 0;
  for (const std::string& name : names) {
    largest = std::max(largest, limits_of_host(rules, name).slots.value_or(0));
  }
  if (largest == 0) return;
  const auto has_own_row = [&](const std::string& name) { return rules.hosts.contains(name); };
  if (rules.hosts.contains("default") && std::ranges::all_of(names, has_own_row)) {
    notify(
        "the machine has only the hosts that lsb.hosts names, and none for its `default` row; add "
        "the others in a row such as `node[1-64] 16`");
  }

  std::map<std::uint32_t, KindId> kinds;
  std::size_t guessed = 0;
  std::uint64_t total = 0;
  for (std::string& name : names) {
    const std::optional<std::uint32_t> given = limits_of_host(rules, name).slots;
    const std::uint32_t slots = given.value_or(largest);
    if (slots == 0) continue;
    guessed += given ? 0 : 1;
    total += slots;
    const auto [kind, is_new] = kinds.try_emplace(slots, nodes.kinds.next_id());
    if (is_new) nodes.kinds.push_back({.cpus = slots, .memory = 0});
    nodes.kind.push_back(kind->second);
    nodes.state.push_back(NodeState::kUp);
    nodes.names.push_back(std::move(name));
  }
  if (total > kMaxProcs) {
    throw InputError(fmt::format("lsb.hosts is over the limit of {} slots in all", kMaxProcs));
  }
  if (guessed > 0) {
    notify(fmt::format("hosts whose MXJ is no number are given the largest, {}: {} of {}", largest,
                       guessed, nodes.size()));
  }
}

void add_queues(const LsfRules& rules, Site& site) {
  for (const QueueRules& queue : rules.queues) {
    Partition& partition = site.partitions.emplace_back();
    partition.name = queue.name;
    // The policy reports them, once the run's settings are applied.
    std::set<std::string> unknown;
    hosts_in(queue.hosts, rules, site.nodes, unknown).list_runs(partition.nodes);
    partition.is_default = queue.name == rules.default_queue().name;
    partition.max_time = queue.run_limit;
    partition.default_time = queue.default_run_limit;
    partition.tier = std::min(queue.priority, 65'533U);
  }
}

}  // namespace

void read_site(const SiteFiles& files, Site& site, const Notify& notify) {
  LsfRules rules;
  for (const char* name : {"lsb.params", "lsb.users", "lsb.hosts", "lsb.queues"}) {
    if (const auto file = files.other(name)) read_config_file(*file, rules, notify);
  }
  for (const char* name : {"lsb.resources", "lsb.applications", "lsb.serviceclasses"}) {
    if (const auto file = files.other(name)) report_sections(*file, notify);
  }
  if (const auto file = files.other("bqueues.txt")) read_saved_bqueues(*file, rules, notify);
  if (site.nodes.size() == 0) add_hosts(rules, site.nodes, notify);
  if (site.partitions.empty()) add_queues(rules, site);
  site.other_rules.emplace_back(std::move(rules));
}

std::string_view recognise_file(std::string_view start) {
  return is_like_saved_bqueues(start) ? "bqueues.txt" : "";
}

}  // namespace fairwarp::lsf
