#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/slurm/views/shares/share_report.hpp"

namespace fairwarp::slurm {

/// A figure is absent where the report lacks what it is made from.
struct RankedProject {
  AssocId account{};
  /// The account above it that lies directly under root.
  std::optional<AssocId> institution;
  /// From 1. Equal scores share one, and a project without a score has none.
  std::optional<std::uint32_t> rank;
  /// The institution's part of the machine by shares, the project's, and the project's by usage.
  std::optional<double> entitlement;
  std::optional<double> expected_share;
  std::optional<double> actual_share;
  std::optional<double> level_fairshare;
  /// The best fairshare factor among its users. With `parent` shares they all have the same.
  std::optional<double> score;
};

/// Root is not among them.
Column<AssocId, bool> accounts_with_users(const AssociationTree& tree);

/// Those that `is_project` marks, best score first.
std::vector<RankedProject> rank_projects(const AssociationTree& tree, const ShareReport& report,
                                         const Column<AssocId, bool>& is_project, bool fair_tree);

}  // namespace fairwarp::slurm
