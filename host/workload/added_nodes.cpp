#include "host/workload/added_nodes.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp {
namespace {

/// `gpu004` is of the family `gpu`, and has three digits.
std::vector<std::string> names_after(const Nodes& nodes, NodeId model, std::uint32_t count) {
  const std::string& name = nodes.names[model];
  const std::string family = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::size_t digits = name.size() - family.size();
  std::uint64_t highest = 0;
  for (const std::string& other : nodes.names) {
    std::uint32_t number = 0;
    if (other.starts_with(family) && absl::SimpleAtoi(other.substr(family.size()), &number) &&
        number >= highest) {
      highest = number;
      digits = other.size() - family.size();
    }
  }
  std::vector<std::string> names;
  names.reserve(count);
  for (std::uint32_t i = 1; i <= count; ++i) {
    names.push_back(fmt::format("{}{:0{}}", family, highest + i, digits));
  }
  return names;
}

/// Moves every list of nodes to the ids that they have once `added` lies among them.
void make_room_for(NodeRun added, Workload& workload) {
  const auto shift = [added](NodeList& list) {
    NodeList shifted;
    for (const NodeRun run : list) {
      const std::uint32_t cut = std::clamp(added.begin_index(), run.begin_index(), run.end_index());
      if (cut > run.begin_index()) shifted.push_back({run.first, cut - run.begin_index()});
      if (cut < run.end_index())
        shifted.push_back({NodeId{cut + added.count}, run.end_index() - cut});
    }
    list = std::move(shifted);
  };
  Site& site = workload.site;
  shift(site.configured_down);
  for (auto& [name, members] : site.node_sets) shift(members);
  for (Partition& partition : site.partitions) shift(partition.nodes);
  for (Reservation& reservation : site.reservations) shift(reservation.nodes);
  for (Topology& topology : site.topologies) {
    for (Switch& each : topology.switches) shift(each.nodes);
    for (Block& block : topology.blocks) shift(block.nodes);
  }
  site.requests.change_each([&](Request& request) {
    shift(request.required_nodes);
    shift(request.excluded_nodes);
  });
  for (CapturedJob& job : site.jobs) shift(job.nodes);
  for (NodeList& list : workload.node_lists) shift(list);
  for (Outage& outage : workload.outages) shift(outage.nodes);
}

void add_blocks(std::vector<Block>& blocks, NodeId model, NodeRun added) {
  const auto own = std::ranges::find_if(
      blocks, [&](const Block& block) { return overlap({model, 1}, block.nodes) > 0; });
  if (own == blocks.end()) return;
  const std::uint32_t size = node_count(own->nodes);
  for (std::uint32_t first = added.begin_index(); first < added.end_index(); first += size) {
    blocks.push_back({fmt::format("added{}", blocks.size() + 1),
                      {{NodeId{first}, std::min(size, added.end_index() - first)}}});
  }
}

void join_the_lists_of(NodeId model, NodeRun added, Site& site) {
  const auto join = [=](NodeList& list) {
    if (overlap({model, 1}, list) == 0) return;
    list.push_back(added);
    normalize(list);
  };
  for (auto& [name, members] : site.node_sets) join(members);
  for (Partition& partition : site.partitions) join(partition.nodes);
  for (Reservation& reservation : site.reservations) {
    if (reservation.closes_partitions) join(reservation.nodes);
  }
  for (Topology& topology : site.topologies) {
    for (Switch& each : topology.switches) join(each.nodes);
    add_blocks(topology.blocks, model, added);
  }
}

}  // namespace

NodeRun add_nodes_like(Workload& workload, NodeId model, std::uint32_t count) {
  Site& site = workload.site;
  Nodes& nodes = site.nodes;
  const std::uint64_t most = nodes.names.empty() ? kMaxNodes : kMaxNamedNodes;
  std::uint64_t cpus = std::uint64_t{count} * nodes.kind_of(model).cpus;
  for (const KindId kind : nodes.kind) cpus += nodes.kinds[kind].cpus;
  if (std::uint64_t{nodes.size()} + count > most || cpus > kMaxProcs) {
    throw InputError(fmt::format("the limit is {} nodes and {} CPUs in all", most, kMaxProcs));
  }

  NodeRun added{NodeId{nodes.size()}, count};
  if (count == 0) return added;
  if (!nodes.names.empty()) {
    const std::vector<std::string> names = names_after(nodes, model, count);
    const auto place = std::ranges::lower_bound(nodes.names, names.front(), node_name_precedes);
    added.first = id_at<NodeId>(place - nodes.names.begin());
    nodes.names.insert(place, names.begin(), names.end());
    if (std::ranges::adjacent_find(nodes.names, std::not_fn(node_name_precedes)) !=
        nodes.names.end()) {
      throw InputError(fmt::format(
          "{} to {} would not be neighbours among the site's nodes; name another like it",
          names.front(), names.back()));
    }
  }
  const auto insert = [added](auto& column, const auto& value) {
    column.insert(column.begin() + added.begin_index(), added.count, value);
  };
  insert(nodes.kind, nodes.kind[model]);
  insert(nodes.state, NodeState::kUp);
  if (!site.allocated.empty()) insert(site.allocated, NodeShare{});
  make_room_for(added, workload);
  join_the_lists_of(model < added.first ? model : NodeId{index(model) + count}, added, site);
  return added;
}

}  // namespace fairwarp
