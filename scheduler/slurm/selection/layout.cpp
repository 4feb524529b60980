#include "scheduler/slurm/selection/layout.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

void add_devices(const NodeKind& kind, std::span<const DeviceSlot> devices, bool heeds_sockets,
                 NodeShape& shape) {
  for (const DeviceGroup& group : kind.device_groups()) {
    const auto device = std::ranges::find_if(devices, [&](const DeviceSlot& each) {
      return each.tres == group.tres && each.gpu == group.gpu &&
             (each.socket == group.socket || !heeds_sockets);
    });
    shape.group_slots.push_back(device->slot);
    shape.capacity[device->slot] += static_cast<Amount>(group.count);
  }
}

void add_cores(const NodeKind& kind, NodeShape& shape) {
  if (kind.cores.empty()) shape.capacity[shape.first_core_slot] = kind.cpus / shape.cpus_per_core;
  for (std::uint32_t core = 0; core < kind.cores.size(); ++core) {
    if (kind.cores[core] == CoreRole::kSpecialized) continue;
    ++shape.capacity[shape.core_slot(kind.socket_of(core)) +
                     (kind.cores[core] == CoreRole::kRestricted ? 1 : 0)];
  }
}

void list_cores(const NodeKind& kind, NodeShape& shape) {
  const auto slot = [&](std::uint32_t socket, CoreRole role) -> std::uint32_t {
    if (role == CoreRole::kSpecialized) return kSpecializedCore;
    if (!shape.tracks_cores()) return kCpuSlot;
    return static_cast<std::uint32_t>(shape.core_slot(socket)) +
           (role == CoreRole::kRestricted ? 1 : 0);
  };
  if (kind.cores.empty()) {
    shape.slot_of_core.assign(kind.cpus / shape.cpus_per_core, slot(0, CoreRole::kOpen));
  }
  for (std::uint32_t core = 0; core < kind.cores.size(); ++core) {
    shape.slot_of_core.push_back(slot(kind.socket_of(core), kind.cores[core]));
  }
}

}  // namespace

Layout::Layout(const Site& site, Config config) : site_(&site), config_(std::move(config)) {
  rebuild();
}

void Layout::rebuild() {
  list_devices();
  list_shapes();
  partitions_.clear();
  for (const Partition& partition : site_->partitions) partitions_.push_back(members_of(partition));
  set_out_of_service(NodeSet::none(nodes()));
}

void Layout::list_devices() {
  std::set<std::tuple<TresId, std::uint32_t, std::uint32_t>> distinct;
  for (const NodeKind& kind : site_->nodes.kinds) {
    for (const DeviceGroup& group : kind.device_groups()) {
      distinct.emplace(group.tres, group.gpu, config_.cons_tres ? group.socket : kAnySocket);
    }
  }
  devices_.clear();
  for (const auto& [tres, gpu, socket] : distinct) {
    devices_.push_back(
        {tres, socket, gpu, static_cast<std::uint32_t>(kFirstDeviceSlot + devices_.size())});
  }
  for (DeviceSlot& device : devices_) {
    for (const DeviceSlot& other : devices_) {
      if (device.gpu != kNoGpu && other.gpu == device.gpu && other.slot != device.slot) {
        device.rivals.push_back(other.slot);
      }
    }
  }
}

void Layout::list_shapes() {
  std::uint32_t sockets = 1;
  bool has_threads = false;
  has_restricted_cores_ = false;
  for (const NodeKind& kind : site_->nodes.kinds) {
    if (!config_.cons_tres) break;
    sockets = std::max(sockets, kind.sockets);
    has_threads |= kind.cpus_per_core > 1;
    has_restricted_cores_ |= kind.restricted_per_gpu > 0;
  }
  rounds_cpus_ = config_.cpu_unit == CpuUnit::kSocket || has_threads;
  const bool tracks_cores = sockets > 1 || has_restricted_cores_;
  const std::size_t first_core_slot = kFirstDeviceSlot + devices_.size();
  const std::size_t slots_per_socket = has_restricted_cores_ ? 2 : 1;
  std::size_t size = first_core_slot + (tracks_cores ? sockets * slots_per_socket : 0);
  uncharged_slot_ = has_threads && config_.cpu_unit == CpuUnit::kCpu ? size++ : 0;
  sharing_ = Sharing(*site_, config_, size);
  size = sharing_.row_size();
  nothing_.assign(size, 0);

  shapes_.clear();
  for (const NodeKind& kind : site_->nodes.kinds) {
    // A caller's CPUs need not make whole cores.
    const bool has_cores = config_.cons_tres && kind.cpus % std::max(kind.cpus_per_core, 1U) == 0;
    NodeShape shape{.capacity = nothing_,
                    .cpus_per_core = has_cores ? std::max(kind.cpus_per_core, 1U) : 1,
                    .sockets = tracks_cores ? kind.sockets : 1,
                    .has_merged_sockets = kind.sockets == 1 && kind.cpus_per_socket < kind.cpus,
                    .specialized_cores = std::ranges::count(kind.cores, CoreRole::kSpecialized),
                    .restricted_per_gpu = tracks_cores ? kind.restricted_per_gpu : 0,
                    .first_core_slot = tracks_cores ? first_core_slot : 0,
                    .slots_per_socket = slots_per_socket};
    shape.cpus_per_socket = std::max<Amount>(kind.cpus_per_socket, shape.cpus_per_core);
    shape.capacity[kCpuSlot] = kind.cpus;
    shape.capacity[kMemorySlot] = static_cast<Amount>(kind.memory);
    add_devices(kind, devices_, config_.cons_tres, shape);
    if (tracks_cores) add_cores(kind, shape);
    if (sharing_.is_on() && config_.cons_tres) list_cores(kind, shape);
    shapes_.push_back(std::move(shape));
  }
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
  totals.at(kCpuTres) += charged_cpus(row) * times;
  totals.at(kMemoryTres) += row[kMemorySlot] * times;
  totals.at(kNodeTres) += times;
  for (const DeviceSlot& device : devices_) {
    const std::uint64_t count = row[device.slot] * times;
    if (count == 0) continue;
    totals.at(device.tres) += count;
    if (const TresId untyped = site_->tres.untyped(device.tres); untyped != device.tres) {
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
      totals.at(kMemoryTres) += site_->nodes.kinds[kind].specialized_memory * nodes;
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
  for (auto& [kind, count] : members.kinds) {
    count = counts[kind];
    members.cpus +=
        std::uint64_t{count} * std::min(site_->nodes.kinds[kind].cpus, partition.max_cpus_per_node);
  }
  members.ever_usable = members.usable;
  return members;
}

bool Layout::finds_one_pool() const {
  const auto holds_nodes = [](const Reservation& each) {
    return each.during.begin < each.during.end;
  };
  if (nodes() == 0 || config_.least_loaded_first || config_.pack_serial_at_end ||
      sharing_.is_on() || has_topology(*this) || config_.preempt_type != PreemptType::kNone ||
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
