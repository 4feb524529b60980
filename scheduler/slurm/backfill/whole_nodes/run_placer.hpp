#pragma once

#include "scheduler/slurm/backfill/whole_nodes/free_profile.hpp"
#include "scheduler/slurm/backfill/whole_nodes/free_runs.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_choice.hpp"

namespace fairwarp::slurm {

/// The bitmap placer's answers on equal nodes, at a cost that follows the jobs and not the nodes.
class RunPlacer final : public Placer {
 public:
  RunPlacer(const Config& config, const Machine& machine)
      : config_(config), map_(config, machine) {}

  const PromiseMap& map() const { return map_; }

  void reset(Interval window) override;
  void job_started(JobKey job) override;
  bool has_return(const Entry& /*job*/, Instant /*time*/) override { return true; }
  Instant bound(const Entry& job, Instant time) override;
  bool has_candidates(const Trial& trial) override;
  std::optional<Instant> earliest(const Trial& trial) override;
  std::span<const NodeRun> chosen() override;
  Placement allocate(const Entry& job, Instant now) override;
  Instant first_promise(std::span<const NodeRun> nodes) override;
  bool chosen_are_promised(Interval during) override;
  Promise promise_chosen(Interval during) override;

 private:
  Instant probe(std::uint32_t nodes, Duration length, Instant step);
  const PromiseMap::Choice& choice();

  const Config& config_;
  PromiseMap map_;
  FreeProfile profile_{map_};
  FreeRuns candidates_{map_};
  RunChooser chooser_{map_};

  /// The map only fills up, so a job of this duration and as many nodes has no sooner bound.
  struct {
    Duration duration{0};
    std::uint32_t nodes = 0;
    Instant bound;
  } last_;

  // Of the last trial. Many are decided by their time alone, so these are empty until asked for.
  const Needs* needs_ = nullptr;
  PromiseMap::Choice choice_;
  NodeList chosen_;
};

}  // namespace fairwarp::slurm
