#include "scheduler/slurm/views/shown_plans.hpp"

#include <algorithm>

namespace fairwarp::slurm {

absl::flat_hash_map<JobKey, ShownPlan> shown_plans(std::span<const Estimate> estimates,
                                                   const Release& release) {
  absl::flat_hash_map<JobKey, ShownPlan> plans;
  // Of the entry under way: the job's start from its earlier entries, and that of its first task.
  Instant elsewhere = kNever;
  Instant earliest_task = kNever;
  const Estimate* last = nullptr;
  for (const Estimate& estimate : estimates) {
    ShownPlan& plan = plans[estimate.job];
    if (!estimate.is_next_task || last == nullptr || last->job != estimate.job) {
      elsewhere = plan.start;
      earliest_task = kNever;
    }
    last = &estimate;

    plan.start = estimate.is_stopped ? estimate.start : std::min(elsewhere, estimate.start);
    if (!estimate.nodes.empty()) {
      if (estimate.start < elsewhere) plan.nodes = estimate.nodes;
      earliest_task = std::min(earliest_task, plan.start);
    }
    if (release.array_shows_earliest_start && earliest_task != kNever) plan.start = earliest_task;
  }
  return plans;
}

}  // namespace fairwarp::slurm
