#pragma once

// The slot search's view of a plan: which nodes are wholly free when.

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "scheduler/slurm/controller/cycle_plan.hpp"

namespace fairwarp::slurm {

/// A job of whole nodes that is not yet submitted.
struct JobShape {
  PartitionId partition;
  std::uint32_t nodes;
  Duration time_limit;
};

/// The nodes of the running jobs, of a plan's starts and promises, and of the advance reservations.
/// It keeps nothing that a later change to the controller would touch.
class Occupancy {
 public:
  Occupancy(const CyclePlan& plan, const Dispatch& dispatch, Instant now);

  std::unique_ptr<SlotSearch> map(const Execution& execution, std::size_t probe_batch) const;
  /// When each would start on its own, or kNever. It is one batch of probes, on a map that is kept
  /// for the next.
  std::vector<Instant> earliest_starts(std::span<const JobShape> shapes,
                                       const Execution& execution);

 private:
  Instant now_;
  std::uint32_t nodes_;
  std::vector<BusyRun> busy_;
  std::vector<std::pair<NodeList, Interval>> promised_;
  std::vector<Reservation> reservations_;
  Column<PartitionId, NodeSet> usable_;

  /// The map that was last probed, its back end, and its mask for each partition.
  std::unique_ptr<SlotSearch> probed_;
  Backend probed_on_ = Backend::kAuto;
  Column<PartitionId, MaskId> masks_;
};

/// Plans entries in order by the slot search alone, and appends their estimates. As in backfill
/// each keeps whole nodes, but it takes the first at the true earliest time, without Slurm's
/// trials.
void plan_on_map(SlotSearch& map, std::span<const Entry> entries, Dispatch& dispatch, Instant now,
                 std::vector<Estimate>& estimates);

}  // namespace fairwarp::slurm
