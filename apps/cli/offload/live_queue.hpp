#pragma once

// The jobs that a controller has given a priority, beside fairwarp's own figures for them.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/offload/fewest_moves.hpp"

namespace fairwarp {

/// One that waits in several partitions stands where the controller looks at it first.
struct LiveJob {
  /// In Site::jobs.
  std::size_t position = 0;
  /// Reservation, preemption and tier, which go before any priority.
  std::uint32_t precedence = 0;
  /// With the controller's priority.
  QueuePlace place;
  /// What the controller would give it now without a site factor. It may be below 1.
  std::int64_t base_priority = 0;
  PartitionId partition{};
  QosId qos{};
};

/// Priorities are compared at the age that each job had when the controller last scored it.
struct Agreement {
  std::size_t compared = 0;
  std::size_t equal = 0;
  /// fairwarp's less the controller's, and whose it is.
  std::int64_t largest_difference = 0;
  std::int64_t job_number = 0;
};

struct LiveQueue {
  /// In the controller's order. Those that are held or not eligible are left out, and so are those
  /// that came after sprio ran, whose site factor is not known.
  std::vector<LiveJob> jobs;
  Agreement agreement;
};

/// A priority of 1 that was set by hand looks in sprio like one whose factors are all 0. This marks
/// such a job as fixed if its own factors would have given it more.
void mark_lowest_fixed_priorities(OpenSite& open, const Execution& execution);

LiveQueue live_queue_of(const OpenSite& open, const Execution& execution);

}  // namespace fairwarp
