#pragma once

// Where a user stands in the share tree, and how that would change with time.

#include <optional>
#include <span>
#include <vector>

#include "host/site/site.hpp"
#include "kernels/backend.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// An association among its siblings.
struct Level {
  AssocId assoc;
  /// Its parts of their shares and of their usage.
  double shares;
  double usage;

  /// Below 1 it has used more than its share.
  double fairshare() const;
};

/// From below root down to `assoc`, without those whose shares are `parent`.
std::vector<Level> levels_of(const Site& site, AssocId assoc);

/// The position of the level that costs most: under Fair Tree the highest that has used more than
/// its share, since no lower one can make up for it, and otherwise the one furthest over.
std::optional<std::size_t> costliest_level(std::span<const Level> levels, const Config& config);

struct Recovery {
  Duration idle;
  /// The user's factor then.
  double fairshare;
};

/// How long a level would have to run nothing, while the others keep their usage, until its own is
/// down to its share. Nothing if decay cannot bring that about. The site is left as it was.
std::optional<Recovery> recovery_of(Site& site, const Config& config, const Execution& execution,
                                    const Level& level, AssocId user);

}  // namespace fairwarp::slurm
