#include "scheduler/slurm/selection/layout.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {

Layout::Layout(const Site& site, Config config) : site_(&site), config_(std::move(config)) {
  rebuild();
}

void Layout::rebuild() {
  std::set<TresId> devices;
  for (const NodeKind& kind : site_->nodes.kinds) {
    for (const auto& [device, count] : kind.gres) devices.insert(device);
  }
  devices_.assign(devices.begin(), devices.end());
  capacities_.clear();
  for (const NodeKind& kind : site_->nodes.kinds) {
    capacities_.insert(capacities_.end(), {kind.cpus, static_cast<Amount>(kind.memory)});
    for (const TresId device : devices_) {
      capacities_.push_back(static_cast<Amount>(kind.gres[device]));
    }
  }
  partitions_.clear();
  for (const Partition& partition : site_->partitions) partitions_.push_back(members_of(partition));
  set_out_of_service(NodeSet::none(nodes()));
}

void Layout::set_out_of_service(const NodeSet& out) {
  out_of_service_ = out;
  for (Members& partition : partitions_) {
    partition.usable = partition.ever_usable;
    partition.usable -= out;
  }
  is_one_pool_ = finds_one_pool();
}

void Layout::add_row(Row row, std::uint64_t times, TresAmounts& totals) const {
  totals.at(kCpuTres) += row[kCpuSlot] * times;
  totals.at(kMemoryTres) += row[kMemorySlot] * times;
  totals.at(kNodeTres) += times;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    const std::uint64_t count = row[kFirstDeviceSlot + i] * times;
    if (count == 0) continue;
    totals.at(devices_[i]) += count;
    if (const TresId untyped = site_->tres.untyped(devices_[i]); untyped != devices_[i]) {
      totals.at(untyped) += count;
    }
  }
}

TresAmounts Layout::totals(PartitionId id) const {
  TresAmounts totals = site_->licenses;
  bool is_shown = false;
  for (const auto& [kind, nodes] : kinds(id)) {
    if (const std::optional<TresAmounts>& shown = site_->nodes.kinds[kind].shown_tres) {
      for (const auto& [tres, amount] : *shown) totals.at(tres) += amount * nodes;
      is_shown = true;
    } else {
      add_row(capacity(kind), nodes, totals);
    }
  }
  if (!is_shown) totals.at(kBillingTres) = static_cast<std::uint64_t>(billing(id, totals));
  return totals;
}

double Layout::billing(PartitionId id, const TresAmounts& tres) const {
  std::vector<BilledTres> weighted;
  for (const auto& [each, weight] : site_->partitions[id].billing_weights) {
    if (each == kBillingTres) continue;
    const bool is_on_node = each == kCpuTres || each == kMemoryTres || each == kNodeTres;
    const TresKind other = site_->tres.is_gres(each) ? TresKind::kGres : TresKind::kGlobal;
    weighted.push_back({is_on_node ? TresKind::kNodeResource : other, tres[each], weight});
  }
  return billing_rate(weighted, config_.billing_mode, tres[kCpuTres]);
}

Layout::Members Layout::members_of(const Partition& partition) const {
  Members members{NodeSet::of(nodes(), partition.nodes), NodeSet::none(nodes())};
  Column<KindId, std::uint32_t> counts(site_->nodes.kinds.size(), 0);
  for_each_node(partition.nodes, [&](NodeId node) {
    if (site_->nodes.state[node] == NodeState::kUp) members.usable.insert(node);
    if (counts[site_->nodes.kind[node]]++ == 0) members.kinds.push_back({site_->nodes.kind[node]});
  });
  for (auto& [kind, count] : members.kinds) count = counts[kind];
  members.ever_usable = members.usable;
  return members;
}

bool Layout::finds_one_pool() const {
  const auto holds_nodes = [](const Reservation& each) {
    return each.during.begin < each.during.end;
  };
  if (nodes() == 0 || config_.least_loaded_first || config_.pack_serial_at_end ||
      has_topology(*this) || config_.preempt_type != PreemptType::kNone ||
      std::ranges::any_of(site_->reservations, holds_nodes)) {
    return false;
  }
  for (std::uint32_t i = 0; i < partitions_.size(); ++i) {
    const PartitionId id{i};
    if (usable(id).count() != nodes() || site_->partitions[id].least_loaded_first) return false;
  }
  return true;
}

}  // namespace fairwarp::slurm
