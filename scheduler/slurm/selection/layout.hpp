#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/site/site.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// A *row* is what a node has, or a job has on it: CPUs, memory, each of Layout::devices(), and
/// then the cores of each socket if any node tells them apart. The CPUs are those of whole cores.
using Amount = std::int64_t;
using Row = std::span<const Amount>;
inline constexpr std::size_t kCpuSlot = 0;
inline constexpr std::size_t kMemorySlot = 1;
inline constexpr std::size_t kFirstDeviceSlot = 2;

/// A slot of a row, for devices that are alike to selection.
struct DeviceSlot {
  TresId tres{};
  std::uint32_t socket = kAnySocket;
  std::uint32_t gpu = kNoGpu;
  std::uint32_t slot = 0;
  /// The slots of the same GPU: the whole device, and its shards or MPS.
  std::vector<std::uint32_t> rivals;
};

/// A kind of node as selection reads it.
struct NodeShape {
  std::vector<Amount> capacity;
  Amount cpus_per_core = 1;
  Amount cpus_per_socket = 1;
  std::uint32_t sockets = 1;
  /// It has more sockets than `sockets` says, and they count as one.
  bool has_merged_sockets = false;
  Amount specialized_cores = 0;
  /// Not 0 if it has restricted cores.
  Amount restricted_per_gpu = 0;
  /// 0 if rows have no slots for cores.
  std::size_t first_core_slot = 0;
  std::size_t slots_per_socket = 1;
  /// Where cores can be oversubscribed, the slot that counts the jobs that do not share theirs. The
  /// next counts those that do. Otherwise it is 0.
  std::size_t lone_jobs_slot = 0;
  /// The slot of each of NodeKind::device_groups().
  std::vector<std::uint32_t> group_slots;

  bool tracks_cores() const { return first_core_slot != 0; }
  /// That of a socket's open cores. The next is that of its restricted ones, if it can have any.
  std::size_t core_slot(std::uint32_t socket) const {
    return first_core_slot + socket * slots_per_socket;
  }
};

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
  /// The most that any partition puts on one core.
  Amount jobs_per_core() const { return jobs_per_core_; }
  bool has_restricted_cores() const { return has_restricted_cores_; }
  /// Adds a row to a job's or a partition's totals, with a typed GRES under both its names.
  void add_row(Row row, std::uint64_t times, TresAmounts& totals) const;

  const NodeSet& members(PartitionId id) const { return partitions_[id].members; }
  /// The members that are up.
  const NodeSet& usable(PartitionId id) const { return partitions_[id].usable; }
  /// Outages aside.
  const NodeSet& ever_usable(PartitionId id) const { return partitions_[id].ever_usable; }
  std::span<const KindCount> kinds(PartitionId id) const { return partitions_[id].kinds; }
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
  Amount jobs_per_core_ = 1;
  bool rounds_cpus_ = false;
  bool has_restricted_cores_ = false;
  Column<PartitionId, Members> partitions_;
  NodeSet out_of_service_;
  bool is_one_pool_ = false;
};

}  // namespace fairwarp::slurm
