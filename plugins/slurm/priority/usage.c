// Decay and charges. They act in place on Slurm's 80-bit totals, of which it keeps one for each
// TRES. To copy those to the library and back would cost more than the arithmetic, and round them.
// They stop at `slurmctld_tres_cnt`: a TRES that is added later lengthens only some of the arrays.

#include <float.h>
#include <math.h>

#include "plugins/slurm/priority/parts.h"

/// The totals that associations and QOS both have.
typedef struct {
  long double* billed;
  double* wall;
  long double* by_tres;
  /// What running jobs may still use within their limits.
  uint64_t* still_to_run;
} usage_totals;

#define TOTALS_OF(usage)                                                                 \
  ((usage_totals){&(usage)->usage_raw, &(usage)->grp_used_wall, (usage)->usage_tres_raw, \
                  (usage)->grp_used_tres_run_secs})

/// A stretch of one job's run. The times are multiplied by its QOS's UsageFactor.
typedef struct {
  const uint64_t* tres;
  double seconds;
  /// Slurm decays a charge over its own length.
  double decayed_seconds;
  double billed;
  double decayed_billed;
  /// What is no longer to come of its time limit.
  uint64_t seconds_gone;
} charge;

static double decay_over(double seconds) {
  const double half_life = slurm_conf.priority_decay_hl;
  return half_life > 0 ? pow(1 - 0.693 / half_life, seconds) : 1;
}

static void scale(usage_totals totals, double factor) {
  *totals.billed *= factor;
  *totals.wall *= factor;
  // Most are 0, and an 80-bit store is slow.
  for (int i = 0; i < slurmctld_tres_cnt; ++i) {
    if (totals.by_tres[i] != 0) totals.by_tres[i] *= factor;
  }
}

static void scale_all(double factor, bool spares_no_decay) {
  FOR_EACH(slurmdb_assoc_rec_t, association, assoc_mgr_assoc_list) {
    scale(TOTALS_OF(association->usage), factor);
    // An account keeps there the usage of its users who were removed.
    slurmdb_assoc_usage_t* const own = association->leaf_usage;
    if (own && own != association->usage) scale(TOTALS_OF(own), factor);
  }
  FOR_EACH(slurmdb_qos_rec_t, qos, assoc_mgr_qos_list) {
    if (!spares_no_decay || !(qos->flags & QOS_FLAG_NO_DECAY)) scale(TOTALS_OF(qos->usage), factor);
  }
}

void decay_usage(double seconds) {
  const double factor = MAX(decay_over(seconds), DBL_MIN);
  if (factor < 1) scale_all(factor, true);
}

void reset_usage(void) {
  scale_all(0, false);
}

/// Slurm keeps totals by TRES only where limits are enforced.
static uint64_t counted_amount(const charge* run, int tres) {
  const bool is_counted = slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_LIMITS &&
                          run->tres && tres != TRES_ARRAY_ENERGY &&
                          run->tres[tres] != NO_CONSUME_VAL64;
  return is_counted ? run->tres[tres] : 0;
}

static void take_off(uint64_t* still_to_run, const charge* run) {
  for (int i = 0; i < slurmctld_tres_cnt; ++i)
    still_to_run[i] -= MIN(still_to_run[i], run->seconds_gone * counted_amount(run, i));
}

static void add_to(usage_totals totals, const charge* run, bool decays) {
  const double seconds = decays ? run->decayed_seconds : run->seconds;
  *totals.billed += decays ? run->decayed_billed : run->billed;
  *totals.wall += seconds;
  for (int i = 0; i < slurmctld_tres_cnt; ++i) {
    const uint64_t amount = counted_amount(run, i);
    if (amount > 0) totals.by_tres[i] += (long double)seconds * (long double)amount;
  }
  take_off(totals.still_to_run, run);
}

static void add_to_qos(slurmdb_qos_rec_t* qos, [[maybe_unused]] const job_record_t* job,
                       const charge* run) {
  if (!qos) return;
  add_to(TOTALS_OF(qos->usage), run, !(qos->flags & QOS_FLAG_NO_DECAY));
#if SINCE(24, 11)
  if (!job->assoc_ptr || !(slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_LIMITS))
    return;
  take_off(acct_policy_get_acct_used_limits(&qos->usage->acct_limit_list, job->assoc_ptr->acct)
               ->tres_run_secs,
           run);
  take_off(
      acct_policy_get_user_used_limits(&qos->usage->user_limit_list, job->user_id)->tres_run_secs,
      run);
#endif
}

static void add_to_owners(const job_record_t* job, const charge* run) {
  add_to_qos(job->qos_ptr, job, run);
  if (job->part_ptr && job->part_ptr->qos_ptr != job->qos_ptr)
    add_to_qos(job->part_ptr->qos_ptr, job, run);
  for (slurmdb_assoc_rec_t* owner = job->assoc_ptr; owner; owner = owner->usage->parent_assoc_ptr)
    add_to(TOTALS_OF(owner->usage), run, true);
}

static double usage_factor_of(const job_record_t* job) {
  return job->qos_ptr && job->qos_ptr->usage_factor >= 0 ? job->qos_ptr->usage_factor : 1;
}

/// Slurm's other code knows by this mark that a job has had its last charge.
static bool is_settled(const job_record_t* job) {
  return job->end_time_exp == (time_t)NO_VAL;
}

/// A job that has ended gives back all that was left of its limit, and one that runs none of what
/// it overruns.
static time_t limit_gone(const job_record_t* job, time_t from, time_t until) {
  const time_t limit_ends = job->start_time + 60 * (time_t)job->time_limit;
  if (from >= limit_ends) return 0;
  if (IS_JOB_FINISHED(job) || IS_JOB_COMPLETING(job) || IS_JOB_RESIZING(job))
    return limit_ends - from;
  return MAX(MIN(until, job->end_time_exp) - from, 0);
}

void charge_job(job_record_t* job, time_t last_pass, time_t now, bool has_ended) {
  if (is_settled(job)) return;
  const time_t from = MAX(job->start_time, last_pass);
  const time_t until = has_ended && job->end_time != 0 ? MIN(job->end_time, now) : now;
  const double seconds = (double)MAX(until - from, 0);
  const double decayed = seconds * decay_over(seconds);
  const double rate = calc_job_billable_tres(job, from, true);
  const double factor = usage_factor_of(job);
  const charge run = {.tres = job->tres_alloc_cnt,
                      .seconds = seconds * factor,
                      .decayed_seconds = decayed * factor,
                      .billed = seconds * rate * factor,
                      .decayed_billed = decayed * rate * factor,
                      .seconds_gone = (uint64_t)((double)limit_gone(job, from, until) * factor)};
  if (has_ended) job->end_time_exp = (time_t)NO_VAL;
  add_to_owners(job, &run);
}

void discount_time_run(const job_array* jobs, time_t last_pass) {
  for (size_t i = 0; i < jobs->count; ++i) {
    const job_record_t* const job = jobs->items[i];
    if (!IS_JOB_RUNNING(job) || is_settled(job) || job->start_time > last_pass) continue;
    const double seconds = (double)(last_pass - job->start_time) * usage_factor_of(job);
    add_to_owners(job, &(charge){.tres = job->tres_alloc_cnt, .seconds_gone = (uint64_t)seconds});
  }
}
