#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "kernels/promise_map.hpp"
#include "scheduler/slurm/backfill/horizon.hpp"
#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// The horizon on any nodes. A job starts or preempts only within its limits, and on nodes that are
/// unpromised for its whole duration and have room now, but for the jobs that it may preempt. Until
/// a job is preempted, all of that only dwindles.
class ReadyHorizon final : public Horizon {
 public:
  ReadyHorizon(Dispatch& dispatch, PromiseMap& map) : dispatch_(dispatch), map_(map) {}

  void reset(Instant now, QueueCursor& queue, bool counts_each_once) override;
  void follow_map() override { pull_in(true); }
  void jobs_preempted() override;
  std::size_t farthest_end() const override { return can_preempt_ ? first_end_ : end(); }

 private:
  void find_capped();
  void pull_in(bool has_promises);
  bool may_start(const Entry& job, bool has_promises);

  Dispatch& dispatch_;
  PromiseMap& map_;
  Instant now_;
  std::span<const Entry> queue_;
  /// Where open() put the horizon.
  std::size_t first_end_ = 0;
  bool can_preempt_ = false;
  /// By position, if a cap is set: whether it is sure to keep the entry from any trial.
  std::vector<bool> is_capped_;
  /// By a job's needs and what it may preempt, a duration with which it cannot start.
  absl::flat_hash_map<std::tuple<const Needs*, const PreemptableGroups*, std::uint32_t>, Duration>
      too_long_;
  NodeSet nodes_;
};

}  // namespace fairwarp::slurm
