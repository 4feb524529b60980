#include "apps/library/machine_nodes.hpp"

#include "apps/library/checks.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::library {
namespace {

/// So that a sum over fewer than kMaxNodes nodes fits in 64 bits.
constexpr std::uint64_t kMostTresOfNode = std::uint64_t{1} << 40;

}  // namespace

void MachineNodes::put(std::span<const fairwarp_node> batch) {
  std::size_t total = records_.size();
  check_each("nodes", batch, [&](const fairwarp_node& node) {
    total += records_.contains(node.id) ? 0 : 1;
    checked("the number of nodes", total, 0, kMaxNodes - 1);
    checked("cpus", node.cpus, 1, kMaxProcs);
    checked("is_down", node.is_down, 0, 1);
    check_partitions(node.partitions, node.partition_count, setup_.site.partitions.size());
    for (std::size_t i = 0; node.tres != nullptr && i < setup_.tres_count; ++i) {
      checked("an amount in tres", node.tres[i], 0, kMostTresOfNode);
    }
  });
  for (const fairwarp_node& node : batch) {
    Resources resources{node.cpus, {node.partitions, node.partitions + node.partition_count}};
    if (node.tres != nullptr) resources.tres.assign(node.tres, node.tres + setup_.tres_count);
    resources.tres.resize(setup_.tres_count);
    const auto [found, is_new] = records_.try_emplace(node.id);
    has_new_resources_ |= is_new || found->second.resources != resources;
    found->second = {std::move(resources), node.is_down != 0};
    numbered_.reset();
  }
}

void MachineNodes::remove(std::span<const std::uint64_t> ids) {
  check_each("ids", ids, [&](std::uint64_t id) {
    if (!records_.contains(id)) throw InputError(fmt::format("there is no node {}", id));
  });
  for (const std::uint64_t id : ids) {
    records_.erase(id);
    has_new_resources_ = true;
    numbered_.reset();
  }
}

std::shared_ptr<const MachineNodes::Numbered> MachineNodes::numbered() {
  if (numbered_) return numbered_;
  Numbered fresh{setup_.site};
  Nodes& nodes = fresh.site.nodes;
  std::map<std::uint32_t, KindId> kinds;
  for (const auto& [id, record] : records_) {
    const auto [kind, is_new] = kinds.try_emplace(record.resources.cpus, nodes.kinds.next_id());
    if (is_new) nodes.kinds.push_back({.cpus = record.resources.cpus});
    for (const std::uint32_t partition : record.resources.partitions) {
      append(fresh.site.partitions[PartitionId{partition}].nodes, fresh.ids.next_id());
    }
    nodes.kind.push_back(kind->second);
    nodes.state.push_back(record.is_down ? NodeState::kDown : NodeState::kUp);
    fresh.ids.push_back(id);
  }
  return numbered_ = std::make_shared<const Numbered>(std::move(fresh));
}

std::vector<std::uint64_t> MachineNodes::partition_tres() const {
  const std::vector<std::size_t>& weighted = setup_.weighted_tres;
  std::vector<std::uint64_t> totals(setup_.site.partitions.size() * weighted.size(), 0);
  for (const auto& [id, record] : records_) {
    for (const std::uint32_t partition : record.resources.partitions) {
      for (std::size_t i = 0; i < weighted.size(); ++i) {
        totals[partition * weighted.size() + i] += record.resources.tres[weighted[i]];
      }
    }
  }
  return totals;
}

}  // namespace fairwarp::library
