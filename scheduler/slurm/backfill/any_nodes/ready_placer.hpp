#pragma once

#include <absl/container/flat_hash_map.h>

#include <utility>
#include <vector>

#include "kernels/cpu/run_block.hpp"
#include "scheduler/slurm/backfill/any_nodes/start_bounds.hpp"
#include "scheduler/slurm/backfill/bitmap_placer.hpp"

namespace fairwarp::slurm {

/// The bitmap placer's answers where no job may preempt. It never goes through the running jobs one
/// by one: ReadyTimes says which nodes have room once those up to any point have left.
class ReadyPlacer final : public BitmapPlacer {
 public:
  ReadyPlacer(Dispatch& dispatch, const Execution& execution);

  void reset(Interval window) override;
  void job_started(JobKey job) override;
  Instant bound(const Entry& job, Instant time) override;
  Promise promise_chosen(Interval during) override;
  void erase_promised(Interval during, NodeSet& nodes) const override;

 private:
  std::optional<Fit> release_until_fit(const Trial& trial) override;
  std::optional<Instant> last_end_on_chosen(ReleaseRank released) override;
  Instant search(const Entry& job, Instant from);

  Interval window_;
  /// One for each word of a NodeSet, whose runs are single nodes.
  std::vector<cpu::RunBlock> blocks_;

  // Many cycles need only one of these, so each hears of the promises when it is next asked.
  SlotBounds slot_bounds_;
  NodeBounds node_bounds_;
  std::optional<std::size_t> in_slot_bounds_;
  std::size_t in_node_bounds_ = 0;
  /// The map only fills up, so a bound holds for the rest of the cycle. By needs and seconds.
  absl::flat_hash_map<std::pair<const Needs*, std::int64_t>, Instant> known_bounds_;
};

}  // namespace fairwarp::slurm
