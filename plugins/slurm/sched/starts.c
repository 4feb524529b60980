// The plan says which jobs to try and on which nodes. Slurm tests each as it stands now, and makes
// the allocation itself, so a stale or wrong plan can start nothing that its rules forbid.

#include "plugins/slurm/common/agent.h"
#include "plugins/slurm/sched/plan.h"

static const slurmctld_lock_t start_locks = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK, .fed = READ_LOCK};

typedef enum {
  kStarted,
  /// It has given notice to other jobs, and starts once they have gone.
  kPreempts,
  /// It or its nodes have changed since the copy.
  kOutdated,
  kRefused
} outcome;

static bool is_in_partition(const job_record_t* job, const part_record_t* partition) {
  FOR_EACH(const part_record_t, each, job->part_ptr_list) {
    if (each == partition) return true;
  }
  return !job->part_ptr_list && job->part_ptr == partition;
}

static uint32_t priority_in_plan(const planned_job* planned) {
  size_t place = 0;
  while (planned->job->partitions[place] != planned->start.partition) ++place;
  return planned->job->priorities[place];
}

/// select_nodes() leaves these tests to its caller.
static bool may_start_now(job_record_t* job) {
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK};
  assoc_mgr_lock(&locks);
  const bool has_qos = has_valid_qos(job);
  assoc_mgr_unlock(&locks);
  const bool has_deadline = job->deadline != 0 && job->deadline != NO_VAL;
  return has_qos && job_limits_check(&job, true) == WAIT_NO_REASON && job_independent(job) &&
         license_job_test(job, time(NULL), true) == SLURM_SUCCESS &&
         (!has_deadline || deadline_ok(job, "sched/fairwarp"));
}

/// The job is kept to the planned nodes by excluding all others. To start a task splits an array's
/// record, and the part that goes on waiting must get back what the whole had.
static int select_among(job_record_t* job, bitstr_t* nodes, uint32_t time_limit) {
  const uint32_t id = job->job_id;
  const uint32_t own_limit = job->time_limit;
  bitstr_t* const own_exclusions = job->details->exc_node_bitmap;
  bitstr_t* const others = bit_copy(nodes);
  bit_not(others);
  if (own_exclusions) bit_or(others, own_exclusions);
  job->details->exc_node_bitmap = others;
  job->time_limit = time_limit;

  const int status = select_nodes_by_backfill(job);

  job_record_t* const rest = find_job_record(id);
  if (rest && rest != job) {
    FREE_NULL_BITMAP(rest->details->exc_node_bitmap);
    rest->details->exc_node_bitmap = own_exclusions ? bit_copy(own_exclusions) : NULL;
    rest->time_limit = own_limit;
  }
  FREE_NULL_BITMAP(job->details->exc_node_bitmap);
  job->details->exc_node_bitmap = own_exclusions;
  if (status != SLURM_SUCCESS) job->time_limit = own_limit;
  return status;
}

static void launch(job_record_t* job) {
  info("fairwarp: started %pJ in %s on %s", job, job->part_ptr->name, job->nodes);
  ++slurmctld_diag_stats.backfilled_jobs;
  ++slurmctld_diag_stats.last_backfilled_jobs;
  if (job->batch_flag == 0) {
    srun_allocate(job);
  } else if (!IS_JOB_CONFIGURING(job)) {
    launch_job(job);
  }
}

static outcome start_task(const controller_copy* copy, const planned_job* planned,
                          bitstr_t* nodes) {
  job_record_t* const job = find_job_record((uint32_t)planned->start.job);
  part_record_t* const partition =
      find_part_record((char*)copy->setup.partitions.items[planned->start.partition]);
  if (!job || !partition || !IS_JOB_PENDING(job) || IS_JOB_COMPLETING(job) || IS_JOB_REVOKED(job) ||
      job->priority == 0 || job->time_limit != planned->note->time_limit ||
      job->details->prolog_running || has_steps(job) || !is_in_partition(job, partition)) {
    return kOutdated;
  }
  job->part_ptr = partition;
  if (planned->job->priorities && !job->direct_set_prio) job->priority = priority_in_plan(planned);
  job->details->features_use = job->details->features;
  job->details->feature_list_use = job->details->feature_list;
  job->bit_flags |= BACKFILL_SCHED;
  job->last_sched_eval = last_job_update = time(NULL);
  job->preempt_in_progress = false;
  if (!may_start_now(job)) return kRefused;

  const bool is_limit_open = planned->start.is_now && job->time_min > 0;
  const uint32_t limit =
      is_limit_open ? (uint32_t)planned->start.time_limit_minutes : job->time_limit;
  if (select_among(job, nodes, limit) == SLURM_SUCCESS) {
    launch(job);
    return kStarted;
  }
  if (job->preempt_in_progress) return kPreempts;
  const bool are_nodes_ready =
      !bit_overlap_any(nodes, cg_node_bitmap) && bit_super_set(nodes, avail_node_bitmap);
  return are_nodes_ready ? kRefused : kOutdated;
}

/// It lets go of the locks after each task, since a start takes Slurm about a millisecond.
static outcome start_job(const controller_copy* copy, const planned_job* planned) {
  const fairwarp_start* const start = &planned->start;
  outcome last = kStarted;
  for (uint64_t task = 0; task < MAX(start->tasks_now, 1) && last == kStarted; ++task) {
    lock_slurmctld(start_locks);
    last = kOutdated;
    if (node_record_count == copy->node_indices && !slurmctld_config.shutdown_time) {
      bitstr_t* nodes = task == 0 ? bitmap_of(start->ranges, start->range_count)
                                  : bitmap_of(start->task_ranges, start->task_range_count);
      last = start_task(copy, planned, nodes);
      FREE_NULL_BITMAP(nodes);
    }
    unlock_slurmctld(start_locks);
    // Later tasks may pack otherwise than in the plan.
    if (task > 0 && last == kRefused) last = kOutdated;
  }
  return last;
}

static bool ranges_overlap(const fairwarp_start* start, const fairwarp_range* ranges,
                           size_t count) {
  for (size_t i = 0, j = 0; i < start->range_count && j < count;) {
    if (start->ranges[i].last < ranges[j].first) {
      ++i;
    } else if (ranges[j].last < start->ranges[i].first) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

/// Whether a job that must leave at the time of this start is on its nodes.
static bool has_victim(const controller_copy* copy, const plan* made, const fairwarp_start* start) {
  for (size_t i = 0; i < made->victims.count; ++i) {
    const fairwarp_victim* const victim = &made->victims.items[i];
    if (victim->time != start->time) continue;
    for (size_t j = 0; j < copy->running.count; ++j) {
      const fairwarp_job* const running = &copy->running.items[j];
      if (running->id == victim->job &&
          ranges_overlap(start, running->ranges, running->range_count))
        return true;
    }
  }
  return false;
}

uint32_t start_due_jobs(const controller_copy* copy, const plan* made) {
  uint32_t refused = 0;
  for (size_t i = 0; i < made->jobs.count; ++i) {
    const planned_job* const planned = &made->jobs.items[i];
    // A start that waits for a grace time must give notice now.
    const bool waits_for_victim = has_victim(copy, made, &planned->start);
    if (!planned->start.is_now && !waits_for_victim) continue;
    // The plan takes victims to leave at once, so a refusal on their nodes says nothing.
    if (start_job(copy, planned) == kRefused && !waits_for_victim && refused == 0)
      refused = (uint32_t)planned->start.job;
  }
  return refused;
}
