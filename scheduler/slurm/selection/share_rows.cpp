#include "scheduler/slurm/selection/share_rows.hpp"

#include <algorithm>
#include <numeric>

namespace fairwarp::slurm {
namespace {

void fill_cores(const NodeShape& shape, const NodeShare& share, Row free, std::span<Amount> row) {
  if (share.cores.size() == std::size_t{2} * shape.sockets) {
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      const std::size_t slot = shape.core_slot(socket);
      row[slot] = share.cores[std::size_t{2} * socket];
      row[slot + (shape.restricted_per_gpu > 0 ? 1 : 0)] +=
          share.cores[std::size_t{2} * socket + 1];
    }
    return;
  }
  Amount left = row[kCpuSlot] / shape.cpus_per_core;
  for (const bool is_even : {true, false}) {
    for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) {
      const std::size_t slot = shape.core_slot(socket);
      const Amount part = is_even ? left / (shape.sockets - socket) : left;
      const Amount taken = std::clamp<Amount>(free[slot] - row[slot], 0, part);
      row[slot] += taken;
      left -= taken;
    }
  }
  row[shape.core_slot(0) + (shape.restricted_per_gpu > 0 ? 1 : 0)] += left;
}

void fill_devices(const Layout& layout, const NodeShape& shape, const NodeShare& share, Row free,
                  std::span<Amount> row) {
  if (share.devices.size() == shape.group_slots.size()) {
    for (std::size_t i = 0; i < share.devices.size(); ++i) {
      row[shape.group_slots[i]] += static_cast<Amount>(share.devices[i]);
    }
  }
  const TresCatalog& catalog = layout.site().tres;
  // What is placed already counts against the family, since a record may leave out the type.
  TresAmounts placed;
  for (const DeviceSlot& device : layout.devices()) {
    if (row[device.slot] > 0) placed.at(catalog.untyped(device.tres)) += row[device.slot];
  }
  for (const auto& [tres, total] : share.gres) {
    const std::uint64_t known = std::min(total, placed[catalog.untyped(tres)]);
    if (known > 0) placed.at(catalog.untyped(tres)) -= known;
    auto left = static_cast<Amount>(total - known);
    for (const DeviceSlot& device : layout.devices()) {
      if (device.tres != tres && catalog.untyped(device.tres) != tres) continue;
      const Amount taken = std::clamp<Amount>(free[device.slot] - row[device.slot], 0, left);
      row[device.slot] += taken;
      left -= taken;
    }
  }
}

}  // namespace

NodeShare share_of(const Layout& layout, NodeId node, Row row) {
  const NodeShape& shape = layout.shape(node);
  NodeShare share{static_cast<std::uint32_t>(layout.charged_cpus(row)),
                  static_cast<std::uint64_t>(row[kMemorySlot])};
  share.core_ids = layout.sharing().cores_in(shape, row);
  for (const DeviceSlot& device : layout.devices()) {
    if (row[device.slot] > 0) share.gres.at(device.tres) += row[device.slot];
  }
  for (std::uint32_t socket = 0; shape.tracks_cores() && socket < shape.sockets; ++socket) {
    const std::size_t slot = shape.core_slot(socket);
    share.cores.push_back(static_cast<std::uint32_t>(row[slot]));
    share.cores.push_back(shape.restricted_per_gpu > 0 ? static_cast<std::uint32_t>(row[slot + 1])
                                                       : 0);
  }
  if (!shape.tracks_cores() && share.cpus != row[kCpuSlot]) {
    share.cores = {static_cast<std::uint32_t>(row[kCpuSlot] / shape.cpus_per_core), 0};
  }
  if (layout.site().nodes.kind_of(node).devices.empty()) return share;
  // Groups that are alike have one slot, and the first of them stands for all.
  for (auto slot = shape.group_slots.begin(); slot != shape.group_slots.end(); ++slot) {
    const bool is_first = std::find(shape.group_slots.begin(), slot, *slot) == slot;
    share.devices.push_back(is_first ? row[*slot] : 0);
  }
  return share;
}

void fill_row(const Layout& layout, NodeId node, const std::optional<Tenancy>& tenancy,
              const NodeShare& share, Row free, std::span<Amount> row) {
  const NodeShape& shape = layout.shape(node);
  const Amount cpus = std::max(share.cpus, 1U);
  row[kCpuSlot] = cpus;
  if (const std::size_t slot = layout.uncharged_slot(); slot != 0) {
    const Amount cores =
        std::max(std::accumulate(share.cores.begin(), share.cores.end(), Amount{0}),
                 (cpus + shape.cpus_per_core - 1) / shape.cpus_per_core);
    row[kCpuSlot] = cores * shape.cpus_per_core;
    row[slot] = row[kCpuSlot] - cpus;
  }
  row[kMemorySlot] = static_cast<Amount>(share.memory);
  if (shape.tracks_cores()) fill_cores(shape, share, free, row);
  fill_devices(layout, shape, share, free, row);
  if (!tenancy) return;
  std::vector<Amount> used(layout.sharing().is_on() ? row.size() : 0);
  std::ranges::transform(shape.capacity, free.first(used.size()), used.begin(), std::minus{});
  layout.sharing().enter(*tenancy, shape, share.core_ids, used, row);
}

}  // namespace fairwarp::slurm
