#include "scheduler/slurm/site/live_site.hpp"

#include <absl/container/flat_hash_map.h>

#include <numeric>
#include <utility>

namespace fairwarp::slurm {
namespace {

NodeKeys keys_from_zero(std::uint32_t nodes) {
  Column<NodeId, NodeKey> keys(nodes);
  std::iota(keys.begin(), keys.end(), 0);
  return NodeKeys(std::move(keys));
}

}  // namespace

LiveSite::Users LiveSite::users_by_name(const AssociationTree& associations) {
  Users users(associations.size(), UserId{});
  absl::flat_hash_map<absl::string_view, UserId> by_name;
  by_name.reserve(associations.size());
  for (std::uint32_t i = 0; i < associations.size(); ++i) {
    const AssocId assoc{i};
    if (associations.is_user(assoc)) {
      users[assoc] = by_name.try_emplace(associations.name(assoc), UserId{i}).first->second;
    }
  }
  return users;
}

LiveSite::LiveSite(Site site, Config config)
    : shared_(std::make_shared<Shared>(Shared{.users = users_by_name(site.associations),
                                              .keys = keys_from_zero(site.nodes.size())})),
      layout_(shared_->site = std::move(site), std::move(config)),
      node_count_(layout_.nodes()) {
  edit().jobs = std::vector<CapturedJob>();
  edit().captured_priorities = std::vector<CapturedPriority>();
}

bool LiveSite::has_node(NodeKey key) const {
  const auto changed = changed_nodes_.find(key);
  return changed != changed_nodes_.end() ? changed->second.has_value()
                                         : node_keys().find(key).has_value();
}

KeyRanges LiveSite::nodes_of(ReservationId id) const {
  const auto keyed = shared_->reserved.find(id);
  return keyed != shared_->reserved.end() ? keyed->second
                                          : node_keys().ranges_of(site().reservations[id].nodes);
}

bool LiveSite::unshare() {
  if (shared_.use_count() == 1) return false;
  shared_ = std::make_shared<Shared>(*shared_);
  layout_.rebind(site());
  return true;
}

void LiveSite::put_association(AssocId assoc, Association association, UserId user) {
  edit().associations.put(assoc, std::move(association));
  shared_->users.resize(site().associations.size());
  shared_->users[assoc] = user;
}

void LiveSite::put_node(NodeKey key, NodeRecord node) {
  node_count_ += has_node(key) ? 0 : 1;
  changed_nodes_[key] = std::move(node);
  note_change();
}

void LiveSite::remove_node(NodeKey key) {
  node_count_ -= has_node(key) ? 1 : 0;
  changed_nodes_[key].reset();
  note_change();
}

void LiveSite::put_reservation(ReservationId id, Reservation reservation, KeyRanges nodes) {
  if (index(id) >= site().reservations.size()) edit().reservations.resize(index(id) + 1);
  edit().reservations[id] = std::move(reservation);
  shared_->reserved[id] = std::move(nodes);
  note_change();
}

void LiveSite::set_switches(std::vector<SwitchRecord> switches) {
  edit().topologies.clear();
  shared_->switches = std::move(switches);
  note_change();
}

void LiveSite::apply_changes() {
  NodeList out;
  layout_.out_of_service().list_runs(out);
  const KeyRanges out_of_service = node_keys().ranges_of(out);
  if (has_node_changes()) renumber_lists(merge_changed_nodes());
  changed_nodes_.clear();
  find_keyed_nodes();
  layout_.rebuild();
  layout_.set_out_of_service(NodeSet::of(layout_.nodes(), node_keys().nodes_in(out_of_service)));
  has_changes_ = false;
}

/// Numbers the nodes and their kinds afresh, and returns the keys as they were.
NodeKeys LiveSite::merge_changed_nodes() {
  const Nodes old = std::exchange(edit().nodes, {});
  Nodes& nodes = edit().nodes;
  Column<NodeId, NodeKey> keys;
  std::map<NodeKind, KindId> kinds;
  const auto id_of = [&](const NodeKind& kind) {
    const auto [place, is_new] = kinds.try_emplace(kind, nodes.kinds.next_id());
    if (is_new) nodes.kinds.push_back(kind);
    return place->second;
  };
  const auto add = [&](NodeKey key, KindId kind, NodeState state) {
    keys.push_back(key);
    nodes.kind.push_back(kind);
    nodes.state.push_back(state);
  };

  Column<KindId, std::optional<KindId>> new_kinds(old.kinds.size());
  std::uint32_t next = 0;
  const auto keep_up_to = [&](std::uint32_t end) {
    for (; next < end; ++next) {
      const NodeId node{next};
      std::optional<KindId>& kind = new_kinds[old.kind[node]];
      if (!kind) kind = id_of(old.kind_of(node));
      add(node_keys()[node], *kind, old.state[node]);
      if (!old.names.empty()) nodes.names.push_back(old.names[node]);
    }
  };
  for (const auto& [key, node] : changed_nodes_) {
    const NodeRun replaced = node_keys().run_in({key, key});
    keep_up_to(replaced.begin_index());
    next = replaced.end_index();
    if (!node) continue;
    add(key, id_of(node->kind), node->state);
    if (!old.names.empty()) nodes.names.push_back(node->name);
  }
  keep_up_to(old.size());
  return std::exchange(shared_->keys, NodeKeys(std::move(keys)));
}

/// Brings every list of nodes in the site to the new numbers.
void LiveSite::renumber_lists(const NodeKeys& old_keys) {
  Site& site = edit();
  const auto renumber = [&](NodeList& nodes) {
    nodes = node_keys().nodes_in(old_keys.ranges_of(nodes));
  };
  for (auto& [name, nodes] : site.node_sets) renumber(nodes);
  for (Reservation& reservation : site.reservations) renumber(reservation.nodes);
  for (Topology& topology : site.topologies) {
    for (Switch& each : topology.switches) renumber(each.nodes);
    for (Block& each : topology.blocks) renumber(each.nodes);
  }
  site.requests.change_each([&](Request& request) {
    const std::uint32_t required = fairwarp::node_count(request.required_nodes);
    renumber(request.required_nodes);
    renumber(request.excluded_nodes);
    request.lacks_required_node |= fairwarp::node_count(request.required_nodes) < required;
  });
  site.allocated.clear();

  Column<PartitionId, NodeSet> members;
  for (Partition& partition : site.partitions) {
    renumber(partition.nodes);
    members.push_back(NodeSet::of(site.nodes.size(), partition.nodes));
  }
  for (const auto& [key, record] : changed_nodes_) {
    if (!record) continue;
    const NodeId node = node_keys().run_in({key, key}).first;
    for (NodeSet& each : members) each.erase(node);
    for (const PartitionId partition : record->partitions) members[partition].insert(node);
  }
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    members[PartitionId{i}].list_runs(site.partitions[PartitionId{i}].nodes);
  }
}

void LiveSite::find_keyed_nodes() {
  Site& site = edit();
  for (const auto& [id, ranges] : shared_->reserved) {
    site.reservations[id].nodes = node_keys().nodes_in(ranges);
  }
  if (switches().empty()) return;
  site.topologies = {Topology{.kind = TopologyKind::kTree}};
  std::vector<Switch>& tree = site.topologies.front().switches;
  tree.resize(switches().size());
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    const auto& [parent, own] = switches()[i];
    tree[i].nodes = node_keys().nodes_in(own);
    if (parent) tree[*parent].children.push_back(i);
  }
  link_switches(tree, site.nodes.size());
}

}  // namespace fairwarp::slurm
