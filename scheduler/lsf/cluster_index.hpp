#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "host/workload/workload.hpp"
#include "scheduler/lsf/backlog.hpp"
#include "scheduler/lsf/shares/share_accounts.hpp"
#include "scheduler/lsf/slot_limits.hpp"

namespace fairwarp::lsf {

enum class StageId : std::uint32_t {};

/// Share accounts, and whose they are.
struct Fairshare {
  /// A queue's or a host partition's.
  std::string name;
  bool is_host_partition = false;
  ShareAccounts accounts;
};

/// Queues that a cycle serves as one.
struct DispatchStage {
  std::uint32_t priority = 0;
  /// A position in ClusterIndex::fairshares.
  std::size_t fairshare = 0;
  /// With the hosts that each has in this stage.
  std::map<QueueId, NodeSet> queues;
};

/// A way for a job to be reached.
struct Route {
  StageId stage{};
  ShareId account{};
};

/// The jobs of one user, with one account and group, in one queue.
struct Submitter {
  QueueId queue{};
  /// Why the queue takes none of them, or empty.
  std::string_view refusal;
  std::vector<Route> routes;
  Caps caps;
};

/// What the rules make of a workload's queues, hosts and users.
class ClusterIndex {
 public:
  /// That of first come, first served, in which all have the top account.
  static constexpr std::size_t kNoFairshare = 0;

  /// All outlive it.
  ClusterIndex(const LsfRules& rules, const Workload& workload, SlotLimits& limits, Notify notify);

  const QueueRules& queue(QueueId id) const { return rules_.queues[index(id)]; }
  const Submitter& submitter_of(JobId job) const { return submitters[submitter_ids[job]]; }
  const Membership& membership() const { return membership_; }
  /// For a job of this or another table. It may add share accounts.
  SubmitterId add_submitter(const JobTable& jobs, JobId job);

  std::deque<Fairshare> fairshares;
  /// In the order served.
  Column<StageId, DispatchStage> stages;
  Column<SubmitterId, Submitter> submitters;
  Column<JobId, SubmitterId> submitter_ids;

 private:
  NodeSet hosts_of(const Names& names, std::string_view owner) const;
  std::size_t add_fairshare(const std::string& name, bool is_host_partition, const Shares& shares,
                            const ShareFormula& formula);
  std::vector<std::optional<std::size_t>> find_leaders() const;
  void add_stages();
  void map_partitions();

  const LsfRules& rules_;
  const Site& site_;
  SlotLimits& limits_;
  Notify notify_;
  Membership membership_;
  Column<PartitionId, QueueId> queue_of_partition_;
  absl::flat_hash_map<std::tuple<QueueId, AssocId, std::string_view>, SubmitterId> known_;
};

}  // namespace fairwarp::lsf
