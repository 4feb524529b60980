#pragma once

// From a policy's order of a live queue to the site factors that bring it about.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/offload/live_queue.hpp"
#include "apps/cli/offload/steered_jobs.hpp"
#include "apps/cli/offload/updates.hpp"
#include "scheduler/simulation/formula.hpp"

namespace fairwarp {

/// The controller's own priorities with `--set` applied, or an `--order` formula over those.
class SteeringPolicy {
 public:
  /// `formula` may be empty. Throws InputError if it is wrong.
  SteeringPolicy(std::vector<Setting> settings, const std::string& formula);

  /// The same jobs in the policy's order, which their steered site factors have no part in.
  /// Precedence still goes first, and a job that is fixed keeps its place. Throws InputError for a
  /// wrong setting, or a value that is not finite.
  std::vector<LiveJob> order(const OpenSite& open, std::span<const LiveJob> queue,
                             const SteeredJobs& steered, const Execution& execution);

 private:
  std::vector<double> values_of(const OpenSite& open, std::span<const LiveJob> queue,
                                const SteeredJobs& steered, const Execution& execution);

  std::vector<Setting> settings_;
  std::string label_;
  std::optional<Formula> formula_;
};

/// The fewest updates that put the first `depth` jobs of each precedence in the wanted order. Those
/// that bear on the top of the queue come first. Where there is no room for so many, it goes less
/// deep, with a notice.
std::vector<FactorUpdate> steering_updates(const OpenSite& open, std::span<const LiveJob> wanted,
                                           std::size_t depth, const Notify& notify);

}  // namespace fairwarp
