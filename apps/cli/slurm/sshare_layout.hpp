#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/cli/output/table.hpp"
#include "scheduler/slurm/views/shares/share_report.hpp"

namespace fairwarp {

/// One row of sshare.
struct ShareLine {
  const Site& site;
  AssocId assoc;
  const slurm::ShareRow& figures;
  /// The listed accounts directly above it.
  std::uint32_t indent = 0;
};

struct SshareLayout {
  /// As `sshare -o` takes it: `Account%30,User,FairShare`. A name may be shortened.
  std::vector<std::string> columns;
  bool no_header = false;
  /// -p
  bool parsable = false;
  /// -P
  bool parsable2 = false;
};

/// As sshare prints them. Throws InputError for a column that it does not have.
std::string render_sshare(std::span<const ShareLine> lines, const SshareLayout& layout);
/// The same columns for CSV and JSON, with `depth` in place of the indent.
Table sshare_table(std::span<const ShareLine> lines, const SshareLayout& layout);

}  // namespace fairwarp
