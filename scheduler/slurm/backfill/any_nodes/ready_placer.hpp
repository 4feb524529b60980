#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <tuple>
#include <vector>

#include "scheduler/slurm/backfill/node_set_placer.hpp"
#include "scheduler/slurm/backfill/trial_shortcuts.hpp"

namespace fairwarp::slurm {

/// The plain placer's answers on any nodes. It never goes through the running jobs one by one:
/// ReadyTimes says which nodes have room once those up to any point have left.
class ReadyPlacer final : public NodeSetPlacer, public StartBounds {
 public:
  ReadyPlacer(Dispatch& dispatch, const Execution& execution)
      : NodeSetPlacer(dispatch, execution),
        dispatch_(dispatch),
        config_(dispatch.layout().config()) {}

  void reset(Instant now, Interval window) override;
  void job_started(JobKey /*job*/, Instant /*end*/) override { note_change(); }
  bool chosen_are_promised(Interval during) override;
  Promise promise_chosen(Interval during) override;

  Instant bound(std::span<const Entry> jobs, Instant time) override;
  Instant last_return_before(const Trials& trials, const Entry& job, Instant time,
                             Instant bound) override;
  void jobs_preempted() override { known_.clear(); }

 private:
  /// All that a bound takes from the job: its needs, its seconds, and what it may preempt.
  using Shape = std::tuple<const Needs*, std::int64_t, const PreemptableGroups*, std::uint32_t>;
  struct KnownBound {
    Instant time;
    /// It is the tightest for as long as `changes_` has this value.
    std::uint64_t changes = 0;
  };

  std::optional<Instant> fit(const Trial& trial, const NodeSet& candidates) override;
  void note_change();
  Shape shape_of(const Entry& job) const;
  void probe_new_shapes(std::span<const Entry> jobs);
  Instant probe(const Entry& job, Instant from);
  StartRequest request_of(const Entry& job, Instant from, NodeSet& eligible);
  Instant on_grid(Instant start) const;

  Dispatch& dispatch_;
  const Config& config_;
  Instant now_;
  Interval window_;
  Interval last_unpromised_;
  /// Counts the starts and the promises.
  std::uint64_t changes_ = 0;
  absl::flat_hash_map<Shape, KnownBound> known_;

  // For a batch of bounds.
  std::size_t batch_size_ = 1;
  std::vector<Shape> shapes_;
  std::vector<StartRequest> requests_;
  std::array<NodeSet, ReadyTimes::kCallsOutlasted> eligible_;
  std::vector<Instant> times_;
};

}  // namespace fairwarp::slurm
