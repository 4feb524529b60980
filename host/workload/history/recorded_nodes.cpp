#include "host/workload/history/recorded_nodes.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "host/text/input_limits.hpp"
#include "host/text/values/host_list.hpp"
#include "host/workload/trace_machine.hpp"

namespace fairwarp {
namespace {

/// The lists describe the machine if no more than one job in so many lacks its own.
constexpr std::uint64_t kJobsPerUnlisted = 20;

/// CPUs and GPUs.
using NodeSize = std::array<std::int64_t, 2>;

void raise_to(NodeSize& size, const NodeSize& least) {
  for (std::size_t i = 0; i < size.size(); ++i) size[i] = std::max(size[i], least[i]);
}

/// In Slurm's order, or none if too many jobs lack a list.
std::vector<std::string> recorded_names(const History& history) {
  Column<NodeListId, std::uint64_t> jobs(history.node_lists.size(), 0);
  std::uint64_t all = 0;
  for (const HistoryJob& job : history.jobs) {
    jobs[job.nodes] += job.has_run ? 1 : 0;
    all += job.has_run ? 1 : 0;
  }
  std::uint64_t unlisted = jobs[kUnknownNodes];
  absl::flat_hash_set<std::string, std::hash<std::string>> distinct;
  for (std::uint32_t i = 1; i < jobs.size() && distinct.size() <= kMaxNodes; ++i) {
    if (jobs[NodeListId{i}] == 0) continue;
    try {
      for (std::string& name : expand_host_list(history.node_lists[NodeListId{i}])) {
        distinct.insert(std::move(name));
      }
    } catch (const InputError&) {
      unlisted += jobs[NodeListId{i}];
    }
  }
  if (unlisted * kJobsPerUnlisted > all) return {};
  checked_cluster(distinct.size(), 1);
  std::vector<std::string> names(distinct.begin(), distinct.end());
  std::ranges::sort(names);
  std::ranges::stable_sort(names, node_name_precedes);
  return names;
}

void make_room(const NodeList& nodes, const NodeSize& held, Column<NodeId, NodeSize>& sizes) {
  const std::int64_t count = node_count(nodes);
  for (std::size_t i = 0; i < held.size(); ++i) {
    std::int64_t room = 0;
    for_each_node(nodes, [&](NodeId node) { room += sizes[node][i]; });
    if (room >= held[i]) continue;
    const std::int64_t each = (held[i] + count - 1) / count;
    for_each_node(nodes, [&](NodeId node) { sizes[node][i] = std::max(sizes[node][i], each); });
  }
}

/// The record does not say how a job's CPUs lay on its nodes, so only jobs of one node are added
/// up. A wider job that the sizes so found could not hold has an even part on each node.
Column<NodeId, NodeSize> most_held(const History& history, const Site& site) {
  const Column<NodeListId, NodeList> lists = find_recorded_nodes(history, site.nodes);
  const std::optional<TresId> gpu = site.tres.find("gres/gpu");
  std::vector<std::tuple<NodeId, std::int64_t, NodeSize>> changes;
  std::map<NodeListId, NodeSize> wide;
  for (const HistoryJob& job : history.jobs) {
    const std::uint32_t count = node_count(lists[job.nodes]);
    if (count == 0 || job.times.elapsed == 0) continue;
    const Demand& demand = history.demands[job.demand];
    const auto on_listed = [&](std::uint64_t all) {
      const std::uint32_t nodes = std::max(count, demand.held_nodes);
      return static_cast<std::int64_t>(nodes == count ? all : (all + nodes - 1) / nodes * count);
    };
    const NodeSize held{on_listed(std::max(demand.held_cpus, demand.size.cpus)),
                        gpu ? on_listed(count_devices(demand.size, *gpu, count, site.tres)) : 0};
    if (count > 1 || job.times.start == kUnknownSeconds) {
      raise_to(wide[job.nodes], held);
      continue;
    }
    const NodeId node = lists[job.nodes].front().first;
    changes.emplace_back(node, job.times.start, held);
    changes.emplace_back(node, std::int64_t{job.times.start} + job.times.elapsed,
                         NodeSize{-held[0], -held[1]});
  }
  std::ranges::sort(changes);
  Column<NodeId, NodeSize> most(site.nodes.size(), {1, 0});
  NodeSize now{};
  for (const auto& [node, time, change] : changes) {
    now = {now[0] + change[0], now[1] + change[1]};
    raise_to(most[node], now);
  }
  for (const auto& [list, held] : wide) make_room(lists[list], held, most);
  return most;
}

/// A node that was never full is likely to be as large as those that differ only in their number.
void even_out(const Nodes& nodes, Column<NodeId, NodeSize>& sizes) {
  std::map<std::string, std::vector<NodeId>> families;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const std::string& name = nodes.names[NodeId{i}];
    families[name.substr(0, name.find_last_not_of("0123456789") + 1)].push_back(NodeId{i});
  }
  for (auto& [name, members] : families) {
    NodeSize usual{};
    for (std::size_t i = 0; i < usual.size(); ++i) {
      std::ranges::sort(members, {}, [&](NodeId node) { return sizes[node][i]; });
      usual[i] = sizes[members[(members.size() - 1) / 2]][i];
    }
    for (const NodeId node : members) raise_to(sizes[node], usual);
  }
}

}  // namespace

bool install_recorded_nodes(const History& history, Site& site) {
  const std::vector<std::string> names = recorded_names(history);
  if (names.empty()) return false;
  Cluster{static_cast<std::uint32_t>(names.size())}.install(site);
  Nodes& nodes = site.nodes;
  nodes.names.assign(names.begin(), names.end());

  Column<NodeId, NodeSize> sizes = most_held(history, site);
  even_out(nodes, sizes);
  nodes.kinds.clear();
  std::map<NodeSize, KindId> kinds;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const auto [cpus, gpus] = sizes[NodeId{i}];
    const auto [kind, is_new] = kinds.try_emplace(sizes[NodeId{i}], nodes.kinds.next_id());
    nodes.kind[NodeId{i}] = kind->second;
    if (!is_new) continue;
    const auto cores = static_cast<std::uint32_t>(std::min<std::int64_t>(cpus, kMaxProcs));
    nodes.kinds.push_back({.cpus = checked_cluster(1, cores).cores_per_node, .memory = 0});
    if (gpus > 0) nodes.kinds.back().gres.at(site.tres.add("gres/gpu")) = gpus;
  }
  return true;
}

Column<NodeListId, NodeList> find_recorded_nodes(const History& history, const Nodes& nodes) {
  Column<NodeListId, NodeList> lists(history.node_lists.size());
  for (std::uint32_t i = 1; i < lists.size() && !nodes.names.empty(); ++i) {
    try {
      lists[NodeListId{i}] = known_nodes_in(history.node_lists[NodeListId{i}], nodes);
    } catch (const InputError&) {
      continue;
    }
  }
  return lists;
}

RecordedPartitions find_recorded_partitions(const History& history, const Workload& workload) {
  std::map<std::string_view, NodeSet> used;
  Column<DemandId, NodeSet*> by_demand(history.demands.size(), nullptr);
  for (const HistoryJob& job : history.jobs) {
    const NodeList& nodes = workload.node_lists[job.nodes];
    if (nodes.empty()) continue;
    NodeSet*& set = by_demand[job.demand];
    if (set == nullptr) {
      set = &used[history.demands[job.demand].partition];
      if (set->cluster_nodes() == 0) *set = NodeSet::none(workload.site.nodes.size());
    }
    set->insert(nodes);
  }
  RecordedPartitions partitions;
  for (const auto& [name, nodes] : used) nodes.list_runs(partitions[std::string(name)]);
  return partitions;
}

void revive_recorded_nodes(const History& history, Workload& workload, const Notify& notify) {
  Column<NodeId, NodeState>& states = workload.site.nodes.state;
  if (std::ranges::count(states, NodeState::kUp) == std::ssize(states)) return;

  std::map<NodeId, std::int64_t> last_ends;
  for (const HistoryJob& job : history.jobs) {
    for_each_node(workload.node_lists[job.nodes], [&](NodeId node) {
      if (states[node] == NodeState::kUp || job.times.start == kUnknownSeconds) return;
      last_ends[node] =
          std::max(last_ends[node], std::int64_t{job.times.start} + job.times.elapsed);
    });
  }
  for (const auto& [node, end] : last_ends) {
    if (std::exchange(states[node], NodeState::kUp) == NodeState::kDown) {
      workload.outages.push_back({{{node, 1}}, {at_second(end), kNever}});
    }
  }
  if (last_ends.empty()) return;
  notify(fmt::format("nodes that slurm.conf has down or as FUTURE, but that ran jobs, are used: {}",
                     last_ends.size()));
}

}  // namespace fairwarp
