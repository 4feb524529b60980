// What a cycle leaves for squeue, sinfo and sdiag. It looks up only the jobs that change, so the
// time for which it holds the write locks does not grow with the queue.

#include <string.h>

#include "plugins/slurm/common/agent.h"
#include "plugins/slurm/sched/plan.h"

static job_record_t* find_waiting(uint64_t id) {
  job_record_t* const job = find_job_record((uint32_t)id);
  return job && IS_JOB_PENDING(job) ? job : NULL;
}

static void write_jobs(const controller_copy* copy, plan* made) {
  for (size_t i = 0; i < copy->outdated.count; ++i) {
    job_record_t* const job = find_waiting(copy->outdated.items[i]);
    if (!job) continue;
    job->start_time = 0;
    xfree(job->sched_nodes);
  }
  for (size_t i = 0; i < made->jobs.count; ++i) {
    planned_job* const planned = &made->jobs.items[i];
    job_record_t* const job = find_waiting(planned->start.job);
    if (!job) continue;
    job->start_time = estimate_of(planned);
    // A trial by Slurm's backfill leaves this behind, and the size factor counts it.
    if (planned->whole_cpus > 0) job->total_cpus = planned->whole_cpus;
    job->last_sched_eval = copy->now;
    job->bit_flags |= BACKFILL_SCHED;
    // The old names are freed with the plan, once the locks are gone.
    char* const names = planned->node_names;
    planned->node_names = job->sched_nodes;
    job->sched_nodes = names;
  }
  for (size_t i = 0; i < made->reasons.count; ++i) {
    const new_reason reason = made->reasons.items[i];
    job_record_t* const job = find_waiting(reason.job);
    if (!job || job->state_reason != reason.from) continue;
    job->state_reason = reason.to;
    xfree(job->state_desc);
  }
  if (copy->outdated.count + made->jobs.count + made->reasons.count > 0)
    last_job_update = time(NULL);
}

/// `planned` has a flag for each node, or is NULL for none.
static void mark_nodes(const bool* planned, const uint32_t* busy_cpus) {
  for (int i = 0; i < node_record_count; ++i) {
    node_record_t* const node = node_record_table_ptr[i];
    if (!node) continue;
    bool is_planned = planned && planned[i];
    if (is_planned && IS_NODE_ALLOCATED(node))
      is_planned = SINCE(24, 11) && busy_cpus[i] > 0 && busy_cpus[i] < node->cpus_efctv;
    if (is_planned == ((node->node_state & NODE_STATE_PLANNED) != 0)) continue;
    node->node_state ^= NODE_STATE_PLANNED;
    last_node_update = time(NULL);
  }
}

void clear_planned_nodes(void) {
  const slurmctld_lock_t locks = {.job = WRITE_LOCK, .node = WRITE_LOCK};
  lock_slurmctld(locks);
  mark_nodes(NULL, NULL);
  // Slurm's backfill waits for a change.
  last_job_update = time(NULL);
  unlock_slurmctld(locks);
}

static void write_statistics(const controller_copy* copy, const plan* made, double wall_ms_taken) {
  diag_stats_t* const stats = &slurmctld_diag_stats;
  ++stats->bf_cycle_counter;
  stats->bf_when_last_cycle = copy->now;
  stats->bf_cycle_sum += stats->bf_cycle_last = (uint32_t)(1000 * wall_ms_taken);
  stats->bf_cycle_max = MAX(stats->bf_cycle_max, stats->bf_cycle_last);
  stats->bf_queue_len_sum += stats->bf_queue_len = (uint32_t)made->entries;
  stats->bf_depth_sum += stats->bf_last_depth = (uint32_t)made->cycle.depth;
  stats->bf_depth_try_sum += stats->bf_last_depth_try = (uint32_t)made->cycle.depth_tried;
  stats->bf_table_size_sum += stats->bf_table_size = made->cycle.table_size;
#if SINCE(24, 11)
  static const int exits[] = {[FAIRWARP_END_OF_QUEUE] = BF_EXIT_END,
                              [FAIRWARP_MAX_JOB_TEST] = BF_EXIT_MAX_JOB_TEST,
                              [FAIRWARP_MAX_JOB_START] = BF_EXIT_MAX_JOB_START,
                              [FAIRWARP_NODE_SPACE_SIZE] = BF_EXIT_TABLE_LIMIT};
  ++stats->bf_exit[exits[made->cycle.end]];
#endif
}

static void flag_nodes(const fairwarp_range* ranges, size_t count, bool* flags) {
  for (size_t i = 0; i < count; ++i)
    memset(&flags[ranges[i].first], true, ranges[i].last - ranges[i].first + 1);
}

double write_estimates(controller_copy* copy, plan* made, double began_ms) {
  bool* const planned_nodes = ARENA_ARRAY(&copy->memory, bool, (size_t)copy->node_indices);
  for (size_t i = 0; i < made->jobs.count; ++i) {
    const planned_job* const planned = &made->jobs.items[i];
    const fairwarp_start* const start = &planned->start;
    planned->note->has_estimate = false;
    if (!start->is_now) flag_nodes(start->ranges, start->range_count, planned_nodes);
    flag_nodes(start->shown_ranges, start->shown_range_count, planned_nodes);
  }
  for (size_t i = 0; i < copy->notes.count; ++i) {
    if (copy->notes.items[i].has_estimate)
      *APPEND(&copy->memory, copy->outdated) = (uint32_t)copy->waiting.items[i].id;
  }

  const slurmctld_lock_t locks = {.job = WRITE_LOCK, .node = WRITE_LOCK};
  lock_slurmctld(locks);
  const double locked_ms = wall_ms();
  write_jobs(copy, made);
  mark_nodes(node_record_count == copy->node_indices ? planned_nodes : NULL, copy->busy_cpus);
  const double ended_ms = wall_ms();
  if (made->entries > 0) write_statistics(copy, made, ended_ms - began_ms);
  unlock_slurmctld(locks);
  return ended_ms - locked_ms;
}
