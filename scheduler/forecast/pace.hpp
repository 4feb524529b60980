#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "scheduler/simulation/policy.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp::forecast {

/// Slurm's backfill cycles are nearly all the work of playing a deep queue. Returns settings that
/// make them rarer and shallower, the more so the more jobs wait. Past moments are played alike, so
/// the correction takes out much of what that costs.
std::vector<Setting> hastening_settings(const Site& site, const Scenario& scenario,
                                        std::size_t waiting);

/// Counts what a play costs, in about tenths of a microsecond. Work is counted and not timed, so
/// that no result depends on the machine or the back end.
class WorkCount {
 public:
  /// With the work of making the policy.
  WorkCount(const Workload& queue, const Scenario& scenario, const Policy& policy);

  void add_step(Instant now, std::size_t waiting, std::size_t running);
  std::uint64_t total() const { return total_; }

 private:
  /// Whether a step costs the same however many jobs wait.
  bool is_plain_;
  /// Slurm's, or else 0.
  Duration backfill_interval_{0};
  std::size_t backfill_depth_ = 0;
  /// The waiting and the running jobs at the last step, and whether they have changed since the
  /// last cycle. One that follows no change is mostly skipped.
  std::pair<std::size_t, std::size_t> counts_;
  bool has_news_ = true;
  std::uint64_t total_;
};

}  // namespace fairwarp::forecast
