#pragma once

// What a capture asks of Slurm, apart from its settings and its history.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/cli/capture/slurm_client.hpp"
#include "host/formats/slurm/read_site.hpp"

namespace fairwarp {

struct SlurmQuery {
  std::string_view file;
  Need SiteParts::* part;
  SlurmCommand command;
  /// Whether the whole capture fails if this command does.
  bool is_essential = false;
  /// Tidies the output, if it needs that.
  std::string (*tidy)(std::string_view) = nullptr;
};

/// What changes only when an administrator changes it. A database may serve several clusters.
std::vector<SlurmQuery> database_queries(const std::string& cluster);

/// What changes by the second, and so is asked in one run. `version` is what `scontrol --version`
/// prints.
std::vector<SlurmQuery> controller_queries(std::string_view version);

/// Stands in for topology files that cannot be read, if the cluster may have one. Without
/// `sees_slurm_conf` that may be a topology.yaml, which needs no TopologyPlugin.
std::optional<SlurmQuery> topology_query(std::string_view plugin, std::string_view version,
                                         bool sees_slurm_conf);

}  // namespace fairwarp
