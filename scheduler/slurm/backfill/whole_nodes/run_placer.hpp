#pragma once

#include "kernels/backend.hpp"
#include "kernels/shape_bounds.hpp"
#include "scheduler/slurm/backfill/trial_shortcuts.hpp"
#include "scheduler/slurm/backfill/whole_nodes/free_profile.hpp"
#include "scheduler/slurm/backfill/whole_nodes/free_runs.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_choice.hpp"

namespace fairwarp::slurm {

/// The plain placer's answers on equal nodes, at a cost that follows the jobs and not the nodes.
class RunPlacer final : public Placer, public StartBounds {
 public:
  RunPlacer(const Config& config, const Machine& machine, Execution execution)
      : config_(config), execution_(std::move(execution)), map_(config, machine) {}

  const RunMap& map() const { return map_; }

  void reset(Instant now, Interval window) override;
  void job_started(JobKey job, Instant end) override;
  /// Every job may use every node, and so heeds all returns.
  Instant first_heeded_return(const Trial& trial) override { return trial.time; }
  bool has_candidates(const Trial& trial) override;
  std::optional<Instant> earliest(const Trial& trial) override;
  std::span<const NodeRun> chosen() override;
  Placement allocate(const Entry& job, Instant now) override;
  Instant first_promise(std::span<const NodeRun> nodes) override;
  bool chosen_are_promised(Interval during) override;
  Promise promise_chosen(Interval during) override;

  Instant bound(std::span<const Entry> jobs, Instant time) override;
  Instant last_return_before(const Trials& trials, const Entry& job, Instant time,
                             Instant bound) override {
    return trials.slices().last_return_before(time, trials.search_reach(job), bound);
  }
  Instant first_candidates(const Trials& trials, const Entry& job) override;
  void forget_bound() override { bound_ = Instant::min(); }

 private:
  Instant first_slot(const SlotRequest& request);
  void begin_slot_search();
  Instant probe(std::uint32_t nodes, Duration length, Instant step);
  const RunMap::Choice& choice();

  const Config& config_;
  Execution execution_;
  RunMap map_;
  FreeProfile profile_{map_};
  FreeRuns candidates_{map_};
  RunChooser chooser_{map_};

  /// The cycle's answers from bound(), and from first_candidates(), which heeds no running job.
  ShapeBounds known_;
  ShapeBounds known_candidates_;
  /// A probe looks at every promise, so a deep cycle hands its bounds over to the slot search. That
  /// then follows the map in place of the profile.
  std::size_t probes_ = 0;
  bool is_searching_ = false;
  std::unique_ptr<SlotSearch> search_;
  /// The last result of bound(), which TrialShortcuts asks for before any job may reserve.
  Instant bound_;
  /// The nodes and the length for which it was found.
  std::pair<std::uint32_t, Duration> last_shape_;

  // Of the last trial. Many are decided by their time alone, so these are empty until asked for.
  const Needs* needs_ = nullptr;
  Interval unpromised_;
  RunMap::Choice choice_;
  NodeList chosen_;
};

}  // namespace fairwarp::slurm
