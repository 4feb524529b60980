// The rows that sprio asks for.

#include "plugins/slurm/priority/parts.h"

static bool may_see(uid_t user, const job_record_t* job) {
  if (!(slurm_conf.private_data & PRIVATE_DATA_JOBS) || job->user_id == user ||
      validate_operator(user))
    return true;
  if (slurm_mcs_get_privatedata()) return mcs_g_check_mcs_label(user, job->mcs_label, false) == 0;
#if SINCE(24, 11)
  return assoc_mgr_is_user_acct_coord(acct_db_conn, user, job->account, false);
#else
  return assoc_mgr_is_user_acct_coord(acct_db_conn, user, job->account);
#endif
}

/// sprio leaves out the jobs that are held or not yet eligible.
static bool is_shown(const job_record_t* job, time_t now) {
  const uint16_t flags = slurm_conf.priority_flags;
  if ((!IS_JOB_PENDING(job) && !(flags & PRIORITY_FLAGS_CALCULATE_RUNNING)) ||
      IS_JOB_REVOKED(job) || job->priority == 0 || !job->details) {
    return false;
  }
  const time_t since =
      flags & PRIORITY_FLAGS_ACCRUE_ALWAYS ? job->details->submit_time : job->details->begin_time;
  return since != 0 && since <= now;
}

/// From 24.11 on a row's names are the controller's, whose locks keep them until the answer is
/// sent.
static void free_row(void* object) {
  priority_factors_object_t* row = object;
#if SINCE(24, 11)
  slurm_destroy_priority_factors(row->prio_factors);
#else
  xfree(row->priority_tres);
  xfree(row->tres_weights);
  xfree(row->partition);
#endif
  xfree(row);
}

static void add_row(slurm_list* rows, const job_record_t* job, const part_record_t* partition,
                    const slurmdb_qos_rec_t* qos, uint32_t priority) {
  priority_factors_object_t* const row = xmalloc(sizeof *row);
  // A formula has no factors, so its priority is shown as one that was set by hand.
  const bool has_factors = !job->direct_set_prio && !order_formula() && job->prio_factors;
#if SINCE(24, 11)
  slurm_factors* const factors = row->prio_factors = has_factors ? xmalloc(sizeof *factors) : NULL;
  if (has_factors) slurm_copy_priority_factors(factors, job->prio_factors);
  row->account = job->account;
  row->qos = qos ? qos->name : NULL;
  row->partition = partition->name;
#else
  slurm_factors* const factors = row;
  if (has_factors) slurm_copy_priority_factors_object(row, job->prio_factors);
  row->partition = xstrdup(partition->name);
#endif
#if SINCE(26, 5)
  row->step_id = job->step_id;
#else
  row->job_id = job->job_id;
#endif
  row->user_id = job->user_id;
  if (!has_factors) row->direct_prio = job->direct_set_prio ? job->priority : priority;
  if (has_factors && (job->part_ptr_list || qos_list_of(job)))
    place_factors(job, partition, qos, factors);
  list_append(rows, row);
}

/// `priorities` moves on by one for each row, unless it is NULL.
static void add_rows_in(slurm_list* rows, const job_record_t* job, const part_record_t* partition,
                        const uint32_t** priorities) {
  if (!qos_list_of(job))
    add_row(rows, job, partition, job->qos_ptr, *priorities ? *(*priorities)++ : job->priority);
  FOR_EACH(const slurmdb_qos_rec_t, qos, qos_list_of(job))
  add_row(rows, job, partition, qos, *priorities ? *(*priorities)++ : job->priority);
}

slurm_list* priority_rows(uid_t user) {
  arena memory = {0};
  const job_array jobs = all_jobs(&memory);
  const time_t now = time(NULL);
  slurm_list* rows = list_create(free_row);
  for (size_t i = 0; i < jobs.count; ++i) {
    const job_record_t* const job = jobs.items[i];
    if (!is_shown(job, now) || !may_see(user, job)) continue;
    const uint32_t* priorities = job->part_ptr_list || qos_list_of(job) ? priorities_of(job) : NULL;
    if (!job->part_ptr_list && job->part_ptr) add_rows_in(rows, job, job->part_ptr, &priorities);
    FOR_EACH(const part_record_t, partition, job->part_ptr_list)
    add_rows_in(rows, job, partition, &priorities);
  }
  arena_free(&memory);
  if (list_is_empty(rows)) FREE_NULL_LIST(rows);
  return rows;
}
