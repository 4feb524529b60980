#pragma once

// The figures of `sshare`.

#include <cstdint>
#include <vector>

#include "host/site/site.hpp"
#include "kernels/backend.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

struct ShareRow : ShareFigures {
  /// Root's is 0.
  std::uint32_t depth = 0;
  /// Billing-seconds.
  double usage = 0;
};

using ShareReport = Column<AssocId, ShareRow>;

/// Computes the figures from the site's shares and usage, by the configured algorithm.
///
/// Under Fair Tree, norm_shares and effective_usage are parts of the siblings' total, only users
/// have a fairshare, and level_fairshare is absent for root and for `parent` rows. Otherwise they
/// are parts of the whole machine, every row has a fairshare, and none has a level_fairshare.
ShareReport share_report(const Site& site, const Config& config, const Execution& execution);

/// The figures that the site's own sshare printed, which stay true where PrivateData hides the rest
/// of the tree. An association that it did not list has none.
ShareReport captured_share_report(const Site& site);

/// Depth first: an account's users, and then the accounts under it.
std::vector<AssocId> sshare_order(const AssociationTree& tree, const Release& release);

}  // namespace fairwarp::slurm
