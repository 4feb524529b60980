#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/slurm/backfill/horizon.hpp"
#include "scheduler/slurm/backfill/whole_nodes/free_runs.hpp"
#include "scheduler/slurm/selection/machine.hpp"

namespace fairwarp::slurm {

/// The horizon on equal nodes. It comes closer for two reasons.
///
/// A job starts only on idle nodes that are unpromised for its whole limit, and those dwindle.
///
/// The cycle ends once bf_max_job_test jobs have had enough candidates. Some are sure to, whatever
/// is planned: one that fits on nodes whose running jobs outlast its limit, since nothing can be
/// promised there sooner, and one that fits the machine together with all before it.
class RunHorizon final : public Horizon {
 public:
  RunHorizon(const RunMap& map, const Machine& machine)
      : config_(map.config()), map_(map), machine_(machine) {}

  void reset(Instant now, QueueCursor& queue, bool counts_each_once) override;
  void follow_map() override;
  void tested(std::size_t position) override;
  Instant repeats_until() const override;

 private:
  void find_sure_tests();
  template <class IdleThrough>
  void pull_in(IdleThrough idle_through);
  void pull_in();

  const Config& config_;
  const RunMap& map_;
  const Machine& machine_;
  Instant now_;
  std::span<const Entry> queue_;
  FreeRuns idle_{map_};
  std::uint64_t idle_changes_ = 0;

  /// The positions of jobs that are sure to count towards bf_max_job_test. Together with the other
  /// jobs that have counted so far, they are no more than that cap.
  std::vector<std::size_t> sure_;
  std::size_t sure_passed_ = 0;
  std::size_t unsure_tested_ = 0;
  /// How many nodes Machine::held() has from each entry on.
  std::vector<std::uint32_t> held_from_;
};

}  // namespace fairwarp::slurm
