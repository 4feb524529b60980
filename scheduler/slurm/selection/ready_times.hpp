#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/ready_time.hpp"
#include "scheduler/slurm/selection/exposure.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// What must be free on one node for it to serve a job. Many requests come to the same Room.
struct Room {
  bool is_whole = false;
  Amount cpus = 0;
  /// Each CPU counts so many times.
  Amount jobs_per_core = 1;
  /// In MiB, if it counts.
  Amount memory = 0;
  bool is_all_memory = false;
  /// So many devices, in these slots of a row together.
  Amount devices = 0;
  std::vector<std::uint32_t> slots;

  auto operator<=>(const Room&) const = default;
};

/// The running jobs node by node, and from them when each node will have room of some size if they
/// end as expected. A start or an end changes that only on its own nodes.
///
/// For a job that may preempt, the jobs that are exposed to it count as ended already. So a node
/// is ready for it by some time exactly if a selection that looks that far ahead finds room there.
class ReadyTimes {
 public:
  using ExposureOf = std::function<Exposure(JobKey)>;

  /// A running job on one of its nodes.
  struct Tenant {
    ReleaseKey key;
    Exposure exposure;
    /// Null if it has the node to itself.
    const Amount* row;
    /// Copies from the row, which lies elsewhere in memory.
    Amount cpus = 0;
    Amount memory = 0;
  };

  /// The times for one Room and one set of preemptable groups, as they were when last asked for.
  struct Table {
    const Room* room = nullptr;
    Preemptor preemptor;
    std::vector<ReadyTime> times;
    std::uint64_t changes_seen = 0;
    std::uint64_t last_use = 0;
  };

  /// How many calls of times() a result outlasts.
  static constexpr std::size_t kCallsOutlasted = 16;

  /// Takes in the jobs that the machine already runs.
  ReadyTimes(const Layout& layout, const Machine& machine, ExposureOf exposure_of);

  // Call these whenever the machine is told the same.
  void occupy(ReleaseKey key, const Allocation& allocation);
  void vacate(ReleaseKey key, const Allocation& allocation);

  /// By key.
  std::span<const Tenant> tenants(NodeId node) const { return tenants_[node]; }
  /// That of an entry of Machine::held().
  const Exposure& exposure_at(std::size_t entry) {
    if (entry >= exposures_.size()) exposures_.resize(machine_.held().size());
    if (exposures_[entry] == nullptr) exposures_[entry] = &exposure_of(machine_.held()[entry]);
    return *exposures_[entry];
  }
  /// The nodes of all the jobs that can be preempted, now or later. A node may count several times.
  std::uint64_t preemptable_nodes() const { return preemptable_nodes_; }
  /// The first time after `now` at which a job's exempt time is over, or kNever.
  Instant next_exposure(Instant now) const;

  /// The reference stays valid.
  Table& table_for(const Room& room, const PreemptableGroups* groups);
  /// A time for each bit of a NodeSet. The preemptor has the table's groups. The times change with
  /// the next call for the same table.
  std::span<const ReadyTime> times(Table& table, const Preemptor& preemptor);

 private:
  const Exposure& exposure_of(const Machine::Held& held) const;
  void add(const Machine::Held& held, const Exposure& exposure);
  void note_change(NodeId node);
  void allocate(Table& table);
  void follow_preemptor(Table& table, const Preemptor& before) const;
  ReadyTime time_of(const Table& table, NodeId node) const;

  const Layout& layout_;
  const Machine& machine_;
  ExposureOf exposure_of_;
  Column<NodeId, std::vector<Tenant>> tenants_;
  /// Those that exposure_at() has found since the last change.
  std::vector<const Exposure*> exposures_;
  std::map<std::pair<Room, const PreemptableGroups*>, Table> tables_;
  std::size_t times_kept_ = 0;
  std::uint64_t uses_ = 0;

  /// The nodes of the latest changes, and how many there have been in all.
  std::vector<NodeId> changed_;
  std::uint64_t changes_ = 0;
  Column<NodeId, std::uint64_t> last_change_;

  // The nodes of the jobs that can be preempted, by Exposure::from, and by group and priority.
  std::multiset<std::pair<Instant, NodeRun>> by_exposure_time_;
  std::multiset<std::tuple<std::uint32_t, std::uint32_t, NodeRun>> by_priority_;
  std::uint64_t preemptable_nodes_ = 0;
};

}  // namespace fairwarp::slurm
