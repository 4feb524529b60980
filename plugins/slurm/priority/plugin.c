// priority/fairwarp: the entry points, and the thread that runs a pass in each PriorityCalcPeriod.
// Without slurmdbd or without Fair Tree, every call goes to Slurm's priority/multifactor.

#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>

#include "plugins/slurm/common/agent.h"
#include "plugins/slurm/common/slurm_plugin.h"
#include "plugins/slurm/priority/parts.h"

EXPORTED const char plugin_name[] = "fairwarp's multifactor priority";
EXPORTED const char plugin_type[] = "priority/fairwarp";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/// Slurm's own plugin, if the work is handed to it.
static void* multifactor;
/// The entry point of that name there.
#define MULTIFACTOR(entry) ((__typeof__(&(entry)))dlsym(multifactor, #entry))

static agent passes;
/// The lock on jobs guards it.
static last_times last;
/// PriorityUsageResetPeriod=NOW acts once for each reading of the settings.
static atomic_bool is_newly_configured;

static const slurmctld_lock_t pass_locks = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK};
static const assoc_mgr_lock_t usage_locks = {
    .assoc = WRITE_LOCK, .qos = WRITE_LOCK, .tres = READ_LOCK};

static void lock_usage(void) {
  assoc_mgr_lock((assoc_mgr_lock_t*)&usage_locks);
}

static void unlock_usage(void) {
  assoc_mgr_unlock((assoc_mgr_lock_t*)&usage_locks);
}

static void discount_running_jobs(void) {
  arena memory = {0};
  lock_slurmctld(pass_locks);
  const job_array jobs = all_jobs(&memory);
  lock_usage();
  discount_time_run(&jobs, last.pass);
  unlock_usage();
  unlock_slurmctld(pass_locks);
  arena_free(&memory);
}

static void update_usage(const job_array* jobs, time_t now) {
  if (last.reset == 0) last.reset = now;
  const bool resets_now = atomic_exchange(&is_newly_configured, false) &&
                          slurm_conf.priority_reset_period == PRIORITY_RESET_NOW;
  const time_t due = resets_now ? now : last_reset_due(now);
  if (resets_now || due > last.reset) {
    reset_usage();
    last.reset = due;
  }
  if (last.pass != 0 && now > last.pass) decay_usage((double)(now - last.pass));
  for (size_t i = 0; i < jobs->count; ++i) {
    __builtin_prefetch(&job_ahead(jobs, i + kJobsAhead + kJobsAhead)->job_state);
    job_record_t* const job = jobs->items[i];
    const bool is_under_way =
        !IS_JOB_PENDING(job) && !IS_JOB_FINISHED(job) && !IS_JOB_COMPLETING(job);
    if (is_under_way && !IS_JOB_POWER_UP_NODE(job) && job->start_time != 0 && job->assoc_ptr)
      charge_job(job, last.pass, now, false);
  }
  last.pass = now;
}

static bool may_use_gpu(void) {
  return xstrncasecmp(slurm_conf.priority_params, "gpu", strlen("gpu")) == 0;
}

/// Returns the seconds until the next.
static uint32_t run_pass(void) {
  const double began_cpu_ms = cpu_ms();
  arena memory = {0};
  lock_slurmctld(pass_locks);
  const time_t now = time(NULL);
  site_factor_g_update();
  const job_array jobs = all_jobs(&memory);
  lock_usage();
  update_usage(&jobs, now);
  if (!rank_fair_tree(may_use_gpu()))
    error("fairwarp: fairshare stays as it was: %s", fairwarp_error());
  if (!refresh_priorities(&jobs, now))
    error("fairwarp: priorities stay as they were: %s", fairwarp_error());
  unlock_usage();
  const last_times times = last;
  const char* const folder = arena_text(&memory, slurm_conf.state_save_location);
  const uint32_t period = slurm_conf.priority_calc_period;
  unlock_slurmctld(pass_locks);

  write_last_times(folder, times);
  arena_free(&memory);
  log_flag(PRIO, "fairwarp: pass: %zu jobs in %.2f ms of CPU time", jobs.count,
           cpu_ms() - began_cpu_ms);
  return period;
}

static void* run_passes([[maybe_unused]] void* nothing) {
  prctl(PR_SET_NAME, "fairwarp_prio", NULL, NULL, NULL);
  discount_running_jobs();
  double next_ms = wall_ms();
  do {
    next_ms += 1e3 * run_pass();
    next_ms = MAX(next_ms, wall_ms());
  } while (sleep_until(&passes, next_ms));
  return NULL;
}

static bool is_in_controller(void) {
  return &cluster_cpus != NULL;
}

/// It may run before the jobs are loaded, and under the controller's locks.
EXPORTED int init(void) {
  if (!is_in_controller()) return SLURM_SUCCESS;
  if (!slurm_with_slurmdbd() || !assoc_mgr_root_assoc ||
      !(slurm_conf.priority_flags & PRIORITY_FLAGS_FAIR_TREE)) {
    info(
        "fairwarp: priority/multifactor is in charge, because the site lacks slurmdbd or Fair "
        "Tree");
    multifactor = start_slurm_plugin("priority_multifactor.so");
    return multifactor ? SLURM_SUCCESS : SLURM_ERROR;
  }
  if (site_factor_g_init() != SLURM_SUCCESS) return SLURM_ERROR;
  info("fairwarp: version %s computes priorities", fairwarp_version());
  assoc_mgr_root_assoc->usage->usage_efctv = 1;
  last = read_last_times();
  atomic_store(&is_newly_configured, true);
  if (!SINCE(24, 11)) start_agent(&passes, run_passes);
  return SLURM_SUCCESS;
}

EXPORTED void fini(void) {
  if (multifactor) {
    stop_slurm_plugin(multifactor);
    multifactor = NULL;
  } else if (is_in_controller()) {
    stop_agent(&passes);
    forget_weights();
    site_factor_g_fini();
  }
}

EXPORTED uint32_t priority_p_set(uint32_t last_priority, job_record_t* job) {
  if (multifactor) return MULTIFACTOR(priority_p_set)(last_priority, job);
  site_factor_g_set(job);
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK};
  assoc_mgr_lock(&locks);
  const uint32_t priority = priority_of_job(job, time(NULL));
  assoc_mgr_unlock(&locks);
  return priority;
}

/// `has_recounted` says that Slurm has counted the running jobs against their limits afresh.
EXPORTED void priority_p_reconfig(bool has_recounted) {
  if (multifactor) return MULTIFACTOR(priority_p_reconfig)(has_recounted);
  if (!(slurm_conf.priority_flags & PRIORITY_FLAGS_FAIR_TREE))
    error("fairwarp: Fair Tree stays in use until slurmctld is restarted");
  forget_weights();
  atomic_store(&is_newly_configured, true);
  if (has_recounted) discount_running_jobs();
#if !SINCE(24, 11)
  site_factor_g_reconfig();
#endif
}

EXPORTED void priority_p_set_assoc_usage(slurmdb_assoc_rec_t* association) {
  if (multifactor) return MULTIFACTOR(priority_p_set_assoc_usage)(association);
  set_usage_figures(association);
}

/// The classic factor, which sshare and a QOS's UsageThreshold ask for.
EXPORTED double priority_p_calc_fs_factor(long double effective_usage, long double shares) {
  if (fuzzy_equal(effective_usage, NO_VAL) || shares <= 0) return 0;
  return pow(2, (double)(-effective_usage / shares / slurm_conf.fs_dampening_factor));
}

EXPORTED void priority_p_job_end(job_record_t* job) {
  if (multifactor) return MULTIFACTOR(priority_p_job_end)(job);
  lock_usage();
  charge_job(job, last.pass, time(NULL), true);
  unlock_usage();
}

#if SINCE(24, 11)
EXPORTED void priority_p_thread_start(void) {
  if (multifactor) return MULTIFACTOR(priority_p_thread_start)();
  start_agent(&passes, run_passes);
}

EXPORTED uint32_t priority_p_recover(uint32_t boost) {
  return multifactor ? MULTIFACTOR(priority_p_recover)(boost) : 0;
}

EXPORTED slurm_list* priority_p_get_priority_factors_list(uid_t user) {
  return multifactor ? MULTIFACTOR(priority_p_get_priority_factors_list)(user)
                     : priority_rows(user);
}

#else
static int is_same_number(void* one, void* other) {
  return *(uint32_t*)one == *(uint32_t*)other;
}

static int is_unwanted(void* object, void* message) {
  priority_factors_object_t* const row = object;
  const priority_factors_request_msg_t* const request = message;
  return (request->job_id_list &&
          !list_find_first(request->job_id_list, is_same_number, &row->job_id)) ||
         (request->uid_list &&
          !list_find_first(request->uid_list, is_same_number, &row->user_id)) ||
         (request->partitions && !is_listed(request->partitions, row->partition));
}

EXPORTED slurm_list* priority_p_get_priority_factors_list(priority_factors_request_msg_t* request,
                                                          uid_t user) {
  if (multifactor) return MULTIFACTOR(priority_p_get_priority_factors_list)(request, user);
  const slurmctld_lock_t locks = {
      .conf = READ_LOCK, .job = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK};
  lock_slurmctld(locks);
  slurm_list* const rows = priority_rows(user);
  unlock_slurmctld(locks);
  if (rows) list_delete_all(rows, is_unwanted, request);
  return rows;
}
#endif
