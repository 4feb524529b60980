#pragma once

#include <span>

#include "apps/cli/slurm/sshare_layout.hpp"

namespace fairwarp {

struct SshareComparison {
  /// Each computed figure beside the captured one, for the lines that were captured.
  Table table;
  std::size_t agreeing = 0;
};

/// Figures agree if they differ by no more than their printed digits and the usage allow, which is
/// known only to within `usage_error`.
SshareComparison compare_with_sshare(std::span<const ShareLine> lines, const Site& site,
                                     bool fair_tree, double usage_error, TableFormat format);

}  // namespace fairwarp
