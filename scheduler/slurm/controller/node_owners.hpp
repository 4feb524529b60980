#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/slurm/jobs/running_job.hpp"

namespace fairwarp::slurm {

/// `--exclusive=user`, or a partition with ExclusiveUser.
inline bool is_exclusive_to_user(const Request& request, PartitionId partition, const Site& site) {
  return request.is_exclusive_to_user || site.partitions[partition].is_exclusive_to_user;
}

/// Whose jobs run on each node. A job that is exclusive to its user *owns* its nodes: it takes none
/// that run another user's job, and no other user's job joins it.
class NodeOwners {
 public:
  /// The arguments outlive it.
  NodeOwners(const Layout& layout, const Machine& machine, const RunningJobs& running)
      : site_(layout.site()), machine_(machine), running_(running) {}

  /// Calls visit(node, end) for each node that other users keep from the job, with the end of the
  /// node's last job. The latest comes first.
  template <class Visit>
  void for_each_kept_from(const Entry& entry, Visit visit) {
    follow_machine();
    const bool wants_own = is_exclusive_to_user(*entry.needs->request, entry.partition(), site_);
    const std::string_view user = site_.associations.name(entry.job->submission.assoc);
    for (const Use& use : uses_) {
      const bool has_others = use.has_several_users || use.user != user;
      if (wants_own ? has_others : use.is_owned && use.user != user) visit(use.node, use.last_end);
    }
  }

 private:
  struct Use {
    NodeId node{};
    /// That of its owner, or else of its first job. Empty if it is not known.
    std::string user;
    bool has_several_users = false;
    bool is_owned = false;
    Instant last_end{};
  };

  void follow_machine();

  const Site& site_;
  const Machine& machine_;
  const RunningJobs& running_;
  /// As of so many of Machine::changes().
  std::optional<std::uint64_t> changes_;
  std::vector<Use> uses_;
};

}  // namespace fairwarp::slurm
