#pragma once

#include <absl/container/flat_hash_map.h>

#include "scheduler/slurm/backfill/bitmap_placer.hpp"
#include "scheduler/slurm/backfill/horizon.hpp"

namespace fairwarp::slurm {

/// The horizon on any nodes. A job starts only within its limits, and on nodes that have room now
/// and are unpromised for its whole duration. Within a cycle all of that only dwindles.
class ReadyHorizon final : public Horizon {
 public:
  ReadyHorizon(Dispatch& dispatch, const BitmapPlacer& placer)
      : dispatch_(dispatch), placer_(placer) {}

  void reset(Instant now, QueueCursor& queue, bool counts_each_once) override;
  void follow_map() override { pull_in(true); }

 private:
  void pull_in(bool has_promises);
  bool may_start(const Entry& job, bool has_promises);

  Dispatch& dispatch_;
  const BitmapPlacer& placer_;
  Instant now_;
  std::span<const Entry> queue_;
  /// For each, a duration with which it cannot start.
  absl::flat_hash_map<const Needs*, Duration> too_long_;
  NodeSet nodes_;
};

}  // namespace fairwarp::slurm
