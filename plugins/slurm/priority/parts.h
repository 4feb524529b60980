// The parts of priority/fairwarp. Slurm's own records stay the truth, since its limits, its state
// files and sshare read them.

#ifndef FAIRWARP_PLUGINS_PRIORITY_PARTS_H
#define FAIRWARP_PLUGINS_PRIORITY_PARTS_H

#include "plugins/slurm/common/job_walk.h"
#include "plugins/slurm/common/settings.h"

// sshare loads the plugin too, and has none of slurmctld's own variables.
#pragma weak acct_db_conn
#pragma weak cluster_cpus
#pragma weak ignore_state_errors
#pragma weak last_job_update
#pragma weak last_part_update
#pragma weak part_max_priority
#pragma weak slurmctld_tres_cnt

// In periods.c.

/// What `priority_last_decay_ran` holds. Each is 0 if it has never happened.
typedef struct {
  time_t pass;
  time_t reset;
} last_times;

last_times read_last_times(void);
void write_last_times(const char* folder, last_times times);
/// The last time up to `now` at which PriorityUsageResetPeriod came round, or 0.
time_t last_reset_due(time_t now);

// In usage.c. These need the write locks on associations and QOS, and a lock on their jobs.

/// Over so many seconds, by PriorityDecayHalfLife.
void decay_usage(double seconds);
void reset_usage(void);
/// Charges what the job has run since the last pass. `has_ended` makes that final.
void charge_job(job_record_t* job, time_t last_pass, time_t now, bool has_ended);
/// Slurm has counted the whole time limit of each running job as still to come, as it does when it
/// loads its state. This takes off what passes have charged.
void discount_time_run(const job_array* jobs, time_t last_pass);

// In fairshare.c.

/// Ranks the Fair Tree, and fills in what sshare shows. It needs the write lock on associations.
/// After an error it returns false, and the factors are as they were.
bool rank_fair_tree(bool may_use_gpu);
/// What sshare shows of one association's usage.
void set_usage_figures(slurmdb_assoc_rec_t* association);

// In scores.c. Any thread may call these.

/// Has the next call read the settings again.
void forget_weights(void);
/// Gives jobs their priorities at `now`, and their factors. It needs the write lock on jobs and
/// the read locks on associations and QOS. After an error it returns false, and some jobs may keep
/// their old priorities.
bool refresh_priorities(const job_array* jobs, time_t now);
/// The same for one job, but it returns the job's own priority and does not set it.
uint32_t priority_of_job(job_record_t* job, time_t now);
/// Replaces the factors that depend on the partition and the QOS.
void place_factors(const job_record_t* job, const part_record_t* partition,
                   const slurmdb_qos_rec_t* qos, slurm_factors* factors);
/// The formula in PriorityParameters, or NULL.
const char* order_formula(void);

// In sprio.c.

/// One row for each job that the user may see, in each of its partitions and QOS; or NULL. It needs
/// the read locks on jobs and partitions.
slurm_list* priority_rows(uid_t user);

#endif
