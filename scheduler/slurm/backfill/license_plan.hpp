#pragma once

#include <map>

#include "host/site/tres.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp::slurm {

/// The licences that running and planned jobs take through a backfill cycle's window. A licence
/// that the site does not list is taken to be free.
class LicensePlan {
 public:
  /// The site's licences outlive it.
  explicit LicensePlan(const TresAmounts& all) : all_(all) {}

  void clear() { in_use_.clear(); }
  /// Whether the amounts include any licence of the site.
  bool concerns(const TresAmounts& tres) const;
  void take(const TresAmounts& tres, Interval during);

  /// The end of the last shortage that a job would meet in `during`, or else `during.begin`.
  Instant end_of_shortage(const TresAmounts& wanted, Interval during) const;
  /// Whether the use differs between the second before `time` and `time`.
  bool changes_at(Instant time) const;

 private:
  using Steps = std::map<Instant, TresAmounts>;

  Steps::iterator step_at(Instant time);

  const TresAmounts& all_;
  /// From each time until the next. The last step has none in use.
  Steps in_use_;
};

}  // namespace fairwarp::slurm
