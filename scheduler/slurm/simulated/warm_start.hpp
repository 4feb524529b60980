#pragma once

#include <map>
#include <span>
#include <vector>

#include "scheduler/simulation/policy.hpp"
#include "scheduler/slurm/controller/controller.hpp"

namespace fairwarp::slurm {

/// Puts a new controller in the state in which a workload's warm start finds it.
class WarmStart {
 public:
  /// Charges the workload's past unless the site has usage, and tells of the captured jobs that
  /// have ended. Warns if that past is too short for the half-life.
  WarmStart(const Workload& workload, Controller& controller, const Notify& notify);

  /// Starts those of the first second's jobs that were running, whatever the limits, and returns
  /// the others. A captured job keeps its nodes; a history's are placed in the order they started,
  /// on their recorded nodes if they fit there. One that finds no room is among the others.
  std::vector<JobId> resume(Instant now, std::span<const JobId> jobs, std::vector<Start>& starts);

  /// The record of a row that comes from the captured queue, or null.
  const CapturedJob* captured(JobId job) const;

 private:
  void charge_past(Instant now);
  std::optional<Allocation> place(const Needs& needs, JobId job);

  const Workload& workload_;
  Controller& controller_;
  Notify notify_;
  /// Positions in Site::jobs, by number and task.
  std::map<std::pair<std::int64_t, std::uint32_t>, std::size_t> captured_;
};

}  // namespace fairwarp::slurm
