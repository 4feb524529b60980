#include "scheduler/simulation/scenarios/machine_changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/local_time.hpp"
#include "host/workload/added_nodes.hpp"

namespace fairwarp {
namespace {

/// An InputError gains the option, and a reminder of the names that there are.
NodeList nodes_named_by(const char* option_name, const std::string& text, const Nodes& nodes) try {
  return read_host_list(text, nodes);
} catch (const InputError& error) {
  throw InputError(
      RunOption{option_name, excerpt(text)},
      error.message() + fmt::format("; the nodes go from {} to {}", nodes.name(NodeId{0}),
                                    nodes.name(NodeId{nodes.size() - 1})));
}

void add_scenario_nodes(Workload& workload, const AddedNodes& added, const Notify& notify) {
  const Nodes& nodes = workload.site.nodes;
  const NodeList model = nodes_named_by("add-nodes", added.model, nodes);
  try {
    if (node_count(model) != 1) throw InputError("name one node, which the new ones are like");
    const NodeRun run = add_nodes_like(workload, model.front().first, added.count);
    notify(fmt::format("the nodes that are added are {}", format_host_list(nodes, {&run, 1})));
  } catch (const InputError& error) {
    throw InputError(RunOption{"add-nodes", excerpt(added.model)}, error.message());
  }
}

}  // namespace

MachineSize size_of_machine(const Site& site, const Scenario& scenario) {
  MachineSize size;
  Column<KindId, std::uint64_t> counts(site.nodes.kinds.size(), 0);
  for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
    const NodeState state = site.nodes.state[NodeId{i}];
    counts[site.nodes.kind[NodeId{i}]] += state == NodeState::kFuture ? 0 : 1;
    size.nodes_down += state == NodeState::kDown ? 1 : 0;
  }
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    const NodeKind& kind = site.nodes.kinds[KindId{i}];
    const std::uint64_t count = counts[KindId{i}];
    size.nodes += count;
    size.cpus += count * kind.cpus;
    size.gpus += count * gpus_among(kind.gres, site.tres);
    size.memory_mib += count * kind.memory;
  }
  for (const auto& [nodes, during] : scenario.outages) {
    const LocalTime clock(site.time_zone);
    size.outages.push_back(fmt::format("{} out from {} to {}", nodes, clock.format(during.begin),
                                       clock.format(during.end)));
  }
  return size;
}

void resize_machine(Workload& workload, const Scenario& scenario, const Notify& notify) {
  for (const AddedNodes& added : scenario.added_nodes) add_scenario_nodes(workload, added, notify);
  Nodes& nodes = workload.site.nodes;
  for (const std::string& text : scenario.removed_nodes) {
    for_each_node(nodes_named_by("remove-nodes", text, nodes),
                  [&](NodeId node) { nodes.state[node] = NodeState::kFuture; });
    if (std::ranges::min(nodes.state) == NodeState::kFuture) {
      throw InputError(RunOption{"remove-nodes", excerpt(text)}, "that leaves no node");
    }
  }
}

void plan_outages(Workload& workload, const Scenario& scenario, const Notify& notify) {
  Site& site = workload.site;
  const bool reserves = scenario.policy == "slurm";
  for (const auto& [names, during] : scenario.outages) {
    const NodeList nodes = nodes_named_by("outage", names, site.nodes);
    const Interval arrivals{workload.warm_start.value_or(workload.jobs.submit.front()),
                            workload.jobs.submit.back()};
    if (during.end <= arrivals.begin || (during.begin > arrivals.end && site.jobs.empty())) {
      const LocalTime clock(site.time_zone);
      notify(fmt::format("the outage of {} lies outside the time in which jobs arrive, {} to {}",
                         names, clock.format(arrivals.begin), clock.format(arrivals.end)));
    }
    if (during.end <= arrivals.begin) continue;
    const Interval rest{std::max(during.begin, arrivals.begin + Duration{1}), during.end};
    workload.outages.push_back(
        {.nodes = nodes, .during = rest, .is_down = reserves, .is_switched_off = true});
    if (!reserves) continue;
    site.reservations.push_back({.name = fmt::format("outage{}", site.reservations.size() + 1),
                                 .during = during,
                                 .nodes = nodes,
                                 .users = {"root"},
                                 .closes_partitions = true,
                                 .is_maintenance = true});
  }
}

}  // namespace fairwarp
