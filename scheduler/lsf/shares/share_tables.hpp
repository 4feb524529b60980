#pragma once

#include <string>
#include <vector>

#include "scheduler/lsf/cluster_index.hpp"
#include "scheduler/lsf/job_trace.hpp"

namespace fairwarp::lsf {

/// The accounts under a queue, a host partition or one of their groups.
struct ShareTable {
  /// From the top down.
  Names groups;
  /// From the highest priority down.
  std::vector<ShareAccountRow> rows;
};

ShareAccountRow share_row(const ShareAccounts& accounts, ShareId id, Instant now);

/// The top table, and then those of the groups below it, depth first.
std::vector<ShareTable> share_tables(const ShareAccounts& accounts, Instant now);

/// Those that a saved `bqueues` has for a queue, with its usage as it was saved. Shares are those
/// of `accounts` where they name the row, and priorities are computed afresh.
std::vector<ShareTable> saved_share_tables(const LsfRules& rules, std::string_view queue,
                                           const ShareAccounts& accounts,
                                           const Execution& execution);

}  // namespace fairwarp::lsf
