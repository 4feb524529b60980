#pragma once

#include <optional>
#include <vector>

#include "host/site/site.hpp"
#include "scheduler/slurm/config/release.hpp"

namespace fairwarp::slurm {

/// A limit, and the QOS or association that sets it.
struct OwnedLimit : Limit {
  std::optional<QosId> qos;
  AssocId assoc{};
  /// An earlier level sets the same limit. The job counts towards this one, but is not held to it.
  bool is_hidden = false;
};

/// The limits over a job, in the order in which Slurm tests them: the partition's QOS, the job's,
/// and its association and then each account up to root. The first level that sets a limit wins,
/// even if it is looser; but an association's Grp* limits hide none of an ancestor's.
std::vector<OwnedLimit> limits_over(const Site& site, const Release& release, AssocId assoc,
                                    QosId job_qos, std::optional<QosId> partition_qos);

}  // namespace fairwarp::slurm
