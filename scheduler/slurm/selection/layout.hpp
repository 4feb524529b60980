#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/site/site.hpp"
#include "scheduler/slurm/config/config.hpp"
#include "scheduler/slurm/selection/row.hpp"
#include "scheduler/slurm/selection/sharing.hpp"

namespace fairwarp::slurm {

/// A site's nodes and partitions in the forms that node selection reads, and its settings.
class Layout {
 public:
  struct KindCount {
    KindId kind;
    std::uint32_t nodes;
  };

  /// The site outlives it.
  Layout(const Site& site, Config config);

  /// Goes over to a copy of the site.
  void rebind(const Site& site) { site_ = &site; }
  /// Call it after the site's nodes or partitions have changed. It ends all outages.
  void rebuild();
  /// Of the nodes that the site has up, these are not usable from now on, and the others are.
  void set_out_of_service(const NodeSet& out);
  const NodeSet& out_of_service() const { return out_of_service_; }

  const Site& site() const { return *site_; }
  const Config& config() const { return config_; }
  Config& edit_config() { return config_; }
  std::uint32_t nodes() const { return site_->nodes.size(); }

  /// The GRES that nodes have.
  std::span<const DeviceSlot> devices() const { return devices_; }
  std::size_t row_size() const { return nothing_.size(); }
  Row nothing() const { return nothing_; }
  const NodeShape& shape(KindId kind) const { return shapes_[kind]; }
  const NodeShape& shape(NodeId node) const { return shapes_[site_->nodes.kind[node]]; }
  Row capacity(KindId kind) const { return shape(kind).capacity; }
  Row capacity(NodeId node) const { return shape(node).capacity; }
  /// Under CR_CPU a job keeps whole cores from others, but pays only for the threads that it asked
  /// for. This slot holds the rest. It is 0 where there can be none.
  std::size_t uncharged_slot() const { return uncharged_slot_; }
  Amount charged_cpus(Row row) const {
    return row[kCpuSlot] - (uncharged_slot_ != 0 ? row[uncharged_slot_] : 0);
  }
  Amount charged_cpus_in_all(Row rows) const {
    Amount cpus = 0;
    for (; !rows.empty(); rows = rows.subspan(row_size())) cpus += charged_cpus(rows);
    return cpus;
  }
  /// Whether a job can be charged for more CPUs than it asks for, by rounding to cores or sockets.
  bool rounds_cpus() const { return rounds_cpus_; }
  const Sharing& sharing() const { return sharing_; }
  bool has_restricted_cores() const { return has_restricted_cores_; }
  /// Adds a row to a job's or a partition's totals, with a typed GRES under both its names.
  void add_row(Row row, std::uint64_t times, TresAmounts& totals) const;

  const NodeSet& members(PartitionId id) const { return partitions_[id].members; }
  /// The members that are up.
  const NodeSet& usable(PartitionId id) const { return partitions_[id].usable; }
  /// Outages aside.
  const NodeSet& ever_usable(PartitionId id) const { return partitions_[id].ever_usable; }
  std::span<const KindCount> kinds(PartitionId id) const { return partitions_[id].kinds; }
  /// The CPUs that its jobs could have in all.
  std::uint64_t cpus_in(PartitionId id) const { return partitions_[id].cpus; }
  /// What the TRES factor divides by.
  TresAmounts totals(PartitionId id) const;

  /// The rate at which a job with these resources is charged in a partition, not truncated.
  double billing(PartitionId id, const TresAmounts& tres) const;

  /// Whether every partition has every node, all are up, and nothing but best fit chooses among
  /// them. Counts of nodes then decide where a job fits, if it Needs::wants_only_a_count().
  bool is_one_pool() const { return is_one_pool_; }

 private:
  struct Members {
    NodeSet members;
    NodeSet usable;
    NodeSet ever_usable;
    std::vector<KindCount> kinds;
    std::uint64_t cpus = 0;
  };

  void list_devices();
  void list_shapes();
  Members members_of(const Partition& partition) const;
  bool finds_one_pool() const;

  const Site* site_;
  Config config_;
  std::vector<DeviceSlot> devices_;
  Column<KindId, NodeShape> shapes_;
  std::vector<Amount> nothing_;
  std::size_t uncharged_slot_ = 0;
  Sharing sharing_;
  bool rounds_cpus_ = false;
  bool has_restricted_cores_ = false;
  Column<PartitionId, Members> partitions_;
  NodeSet out_of_service_;
  bool is_one_pool_ = false;
};

}  // namespace fairwarp::slurm
