// Shadow mode reads Slurm's estimates just after its cycle, and changes nothing.

#include <inttypes.h>

#include "plugins/slurm/sched/plan.h"

/// The jobs that have started since the cycle began make the two plans differ with good cause.
static size_t count_starts_since(const controller_copy* copy, time_t time) {
  size_t count = 0;
  for (size_t i = 0; i < copy->running.count; ++i) count += copy->running.items[i].start >= time;
  return count;
}

void compare_with_slurm(const controller_copy* copy, const plan* made, double our_ms) {
  size_t only_slurm = 0;
  for (size_t i = 0; i < copy->notes.count; ++i) only_slurm += copy->notes.items[i].has_estimate;
  size_t same_time = 0;
  size_t same_nodes = 0;
  const slurmctld_lock_t locks = {.job = READ_LOCK};
  lock_slurmctld(locks);
  for (size_t i = 0; i < made->jobs.count; ++i) {
    const planned_job* const planned = &made->jobs.items[i];
    const job_record_t* const job = find_job_record((uint32_t)planned->start.job);
    only_slurm -= planned->note->has_estimate;
    if (!job) continue;
    const bool has_time = job->start_time == estimate_of(planned);
    const bool has_nodes = has_time && xstrcmp(job->sched_nodes, planned->node_names) == 0;
    same_time += has_time;
    same_nodes += has_nodes;
    if (has_nodes) continue;
    log_flag(BACKFILL,
             "fairwarp: shadow: %pJ: Slurm has %" PRId64 " on %s, and fairwarp %" PRId64 " on %s",
             job, (int64_t)job->start_time, job->sched_nodes, (int64_t)estimate_of(planned),
             planned->node_names);
  }
  const diag_stats_t stats = slurmctld_diag_stats;
  unlock_slurmctld(locks);
  if (made->jobs.count + only_slurm == 0) return;
  info(
      "fairwarp: shadow: %zu of %zu planned starts agree, %zu with their nodes; Slurm took %.1f ms "
      "and fairwarp %.1f ms; %zu jobs started meanwhile",
      same_time, made->jobs.count + only_slurm, same_nodes, stats.bf_cycle_last / 1e3, our_ms,
      count_starts_since(copy, stats.bf_when_last_cycle));
}
