#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/jobs/request.hpp"
#include "host/site/tres.hpp"
#include "kernels/core/node_set.hpp"

namespace fairwarp {

enum class PartitionState : std::uint8_t {
  kUp,
  kDown,      ///< takes jobs, and starts none
  kDrain,     ///< starts the jobs it has, and takes no more
  kInactive,  ///< does neither
};

/// AllowAccounts and DenyAccounts, or the same for QOS. Names are in lower case.
struct AccessList {
  /// Empty is all. Otherwise `denied` does not count.
  std::vector<std::string> allowed;
  std::vector<std::string> denied;

  bool operator==(const AccessList&) const = default;
};

/// The defaults are Slurm's.
struct Partition {
  std::string name;
  NodeList nodes;
  PartitionState state = PartitionState::kUp;
  bool is_default = false;
  bool is_hidden = false;

  Duration max_time = kUnlimitedTime;
  std::optional<Duration> default_time;
  std::uint32_t min_nodes = 0;
  std::uint32_t max_nodes = kUnlimitedCount;
  std::uint32_t max_cpus_per_node = kUnlimitedCount;
  /// DefMemPerCPU or DefMemPerNode, and MaxMemPerCPU or MaxMemPerNode. Unset is the cluster's.
  Memory default_memory;
  Memory max_memory;
  /// Each that is 0 is the cluster's.
  GpuDefaults gpu_defaults;

  std::uint32_t tier = 1;
  std::uint32_t job_factor = 1;
  TresWeights billing_weights;
  /// The name of the partition QOS, or empty.
  std::string qos;
  AccessList accounts;
  AccessList qos_access;
  /// AllowGroups. Empty is all.
  std::vector<std::string> groups;
  /// The users who are known to be in one of `groups`, whichever group their jobs run under.
  std::set<std::string> group_members;
  /// ReqResv.
  bool requires_reservation = false;

  /// OverSubscribe=EXCLUSIVE, or Exclusive=NODE.
  bool is_exclusive = false;
  /// ExclusiveUser, or Exclusive=USER.
  bool is_exclusive_to_user = false;
  /// OverSubscribe=YES or FORCE: how many of its jobs may use one core, and whether they must
  /// agree.
  std::uint32_t jobs_per_core = 1;
  bool forces_oversubscription = false;
  /// LLN.
  bool least_loaded_first = false;
  /// The name of one of Site::topologies. Empty is the default.
  std::string topology;

  /// In lower case, as written. Empty is the cluster's.
  std::string preempt_mode;
  Duration grace_time{0};

  bool operator==(const Partition&) const = default;
};

/// Nodes set aside in advance.
struct Reservation {
  std::string name;
  Interval during;
  NodeList nodes;
  /// Who may use it. A name after `-` is denied; accounts are in lower case.
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  /// Its jobs may also run outside its nodes and times.
  bool is_flexible = false;
  /// It takes jobs that did not name it.
  bool is_magnetic = false;
  bool takes_any_nodes = false;
  /// MAINT, ALL_NODES or PART_NODES: it closes each partition whose nodes it has all of.
  bool closes_partitions = false;
  /// MAINT and OVERLAP.
  bool is_maintenance = false;
  bool may_overlap = false;
  /// The time between repeats: HOURLY, DAILY or WEEKLY. 0 is none.
  Duration period{0};
  /// In a replay it is in no job's way before this, since it had not yet been made.
  Instant made{};

  /// Whether its jobs must keep off the other's nodes, even where those are its own too. Two
  /// of one name are forms of the same reservation.
  bool gives_way_to(const Reservation& other) const {
    const bool is_same = &other == this || (!name.empty() && other.name == name);
    return !is_same && !is_maintenance && (!may_overlap || other.is_maintenance);
  }
  bool confines_its_jobs() const { return !is_flexible && !takes_any_nodes; }
};

}  // namespace fairwarp
