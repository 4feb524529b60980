#include "host/formats/lsf/host_names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "host/formats/lsf/values.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp::lsf {
namespace {

/// Without the marks of exclusion, of a first host and of preference: `~a`, `a!`, `a+2`.
std::string bare_host_name(std::string_view name) {
  if (name.starts_with('~')) name.remove_prefix(1);
  return std::string(name.substr(0, name.find_first_of("+!/")));
}

bool means_every_host(std::string_view name) {
  return name == "all" || name == "others";
}

/// Groups that share subgroups are reached in very many ways, so each is worked out once.
using KnownGroups = std::map<std::string_view, NodeSet>;

NodeSet hosts_among(const Names& names, const LsfRules& rules, const Nodes& nodes,
                    std::set<std::string>& unknown, KnownGroups& known);

NodeSet hosts_called(const std::string& name, const LsfRules& rules, const Nodes& nodes,
                     std::set<std::string>& unknown, KnownGroups& known) {
  if (means_every_host(name)) return NodeSet::all(nodes.size());
  if (const auto group = rules.host_groups.find(name); group != rules.host_groups.end()) {
    if (!known.contains(name)) {
      known.emplace(group->first, hosts_among(group->second, rules, nodes, unknown, known));
    }
    return known.at(name);
  }
  const auto partition = std::ranges::find(rules.host_partitions, name, &HostPartition::name);
  if (partition != rules.host_partitions.end()) {
    // So that no partition can name itself.
    return hosts_in(partition->hosts, {.hosts = rules.hosts, .host_groups = rules.host_groups},
                    nodes, unknown);
  }
  NodeSet hosts = NodeSet::none(nodes.size());
  if (name.find('*') != std::string::npos) {
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      if (fnmatch(name.c_str(), nodes.name(NodeId{i}).c_str(), 0) == 0) hosts.insert(NodeId{i});
    }
    if (hosts.count() == 0) unknown.insert(name);
    return hosts;
  }
  for (const std::string& host : expand_names(name)) {
    const auto node = nodes.find(host);
    if (node) hosts.insert(*node);
    if (!node && host != "none" && limits_of_host(rules, host).slots != 0U) unknown.insert(host);
  }
  return hosts;
}

NodeSet hosts_among(const Names& names, const LsfRules& rules, const Nodes& nodes,
                    std::set<std::string>& unknown, KnownGroups& known) {
  NodeSet included = NodeSet::none(nodes.size());
  NodeSet excluded = included;
  for (const std::string& name : names) {
    (name.starts_with('~') ? excluded : included) |=
        hosts_called(bare_host_name(name), rules, nodes, unknown, known);
  }
  return included -= excluded;
}

}  // namespace

Names expand_names(std::string_view text) {
  Names names;
  for (const std::string& name : read_names(text)) {
    const Names expanded = expand_host_list(name);
    names.insert(names.end(), expanded.begin(), expanded.end());
    check_host_count(names.size());
  }
  return names;
}

std::set<std::string> named_hosts(const LsfRules& rules) {
  std::set<std::string> hosts;
  const auto add = [&](const Names& names) {
    for (const std::string& written : names) {
      const std::string name = bare_host_name(written);
      if (name.find('*') != std::string::npos) continue;
      for (std::string& host : expand_names(name)) hosts.insert(std::move(host));
      check_host_count(hosts.size());
    }
  };
  if (rules.hosts.contains("default")) {
    for (const auto& [name, members] : rules.host_groups) add(members);
    for (const HostPartition& partition : rules.host_partitions) add(partition.hosts);
    for (const QueueRules& queue : rules.queues) add(queue.hosts);
  }
  for (const auto& [name, limits] : rules.hosts) hosts.insert(name);
  for (const auto& [name, members] : rules.host_groups) hosts.erase(name);
  for (const HostPartition& partition : rules.host_partitions) hosts.erase(partition.name);
  for (const char* keyword : {"default", "all", "others", "none"}) hosts.erase(keyword);
  return hosts;
}

HostSlotLimits limits_of_host(const LsfRules& rules, std::string_view host) {
  auto row = rules.hosts.find(host);
  if (row == rules.hosts.end()) row = rules.hosts.find("default");
  return row == rules.hosts.end() ? HostSlotLimits{} : row->second;
}

NodeSet hosts_in(const Names& names, const LsfRules& rules, const Nodes& nodes,
                 std::set<std::string>& unknown) {
  KnownGroups known;
  return hosts_among(names, rules, nodes, unknown, known);
}

}  // namespace fairwarp::lsf
