// sched/fairwarp: the entry points, and the thread that decides whose each cycle is. Either it
// writes estimates or Slurm's backfill does, and never both, since each erases the other's.

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>

#include "plugins/slurm/common/agent.h"
#include "plugins/slurm/common/slurm_plugin.h"
#include "plugins/slurm/sched/plan.h"

EXPORTED const char plugin_name[] = "fairwarp's backfill scheduler";
EXPORTED const char plugin_type[] = FAIRWARP_SCHEDULER_TYPE;
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static const char backfill_file[] = "sched_backfill.so";

enum { kUsualIntervalS = 30, kPollMs = 250, kCausesRemembered = 64 };

static agent scheduler;
static atomic_bool is_reconfigured;

/// All that the thread keeps from one cycle to the next.
typedef struct {
  /// Slurm's backfill, while it is in charge.
  void* backfill;
  /// In shadow mode, sdiag's count of cycles at the last comparison.
  uint32_t cycles_seen;
  /// The job on which Slurm and the plan differed in the last cycle, and one on which they differed
  /// twice running. Slurm is in charge for as long as that one waits, so it cannot starve.
  uint32_t disputed;
  uint32_t doubted;
  /// Whether Slurm refused to start it. If not, the doubt ends once Slurm too holds it back.
  bool was_refused;
  /// The causes that have been logged.
  arena memory;
  text_list causes;
  bool has_logged_handover;
} scheduler_state;

/// What slurm.conf and the controller say of the next cycle.
typedef struct {
  /// Below 0, there is no backfill.
  long interval_s;
  bool is_shadow;
  bool must_wait;
  uint32_t slurm_cycles;
} cycle_terms;

static bool waits_its_turn(const job_record_t* job) {
  return job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_PRIORITY ||
         job->state_reason == WAIT_NO_REASON;
}

static cycle_terms read_terms(scheduler_state* state) {
  const slurmctld_lock_t locks = {.conf = READ_LOCK, .job = READ_LOCK, .part = READ_LOCK};
  lock_slurmctld(locks);
  const long seconds = scheduler_parameter("bf_interval=", kUsualIntervalS);
  const cycle_terms terms = {
      .interval_s = seconds > 0 || seconds == -1 ? seconds : kUsualIntervalS,
      .is_shadow = xstrcasestr(slurm_conf.sched_params, "fairwarp_shadow") != NULL,
      .must_wait = slurmctld_config.scheduling_disabled || !job_list || job_is_completing(NULL),
      .slurm_cycles = slurmctld_diag_stats.bf_cycle_counter};
  const job_record_t* const doubted = state->doubted != 0 ? find_job_record(state->doubted) : NULL;
  if (!doubted || !IS_JOB_PENDING(doubted) || (!state->was_refused && !waits_its_turn(doubted)))
    state->doubted = 0;
  unlock_slurmctld(locks);
  return terms;
}

/// Returns whether the cause is new.
static bool log_once(scheduler_state* state, const char* outcome, const obstacle* found) {
  if (state->causes.count == kCausesRemembered) return false;
  for (size_t i = 0; i < state->causes.count; ++i) {
    if (strcmp(state->causes.items[i], found->cause) == 0) return false;
  }
  add_text(&state->memory, &state->causes, "%s", found->cause);
  if (found->job == 0) {
    info("fairwarp: %s because of %s", outcome, found->cause);
  } else {
    info("fairwarp: %s because of %s (JobId=%u)", outcome, found->cause, found->job);
  }
  return true;
}

static void hand_over(scheduler_state* state) {
  if (state->backfill) return;
  state->backfill = start_slurm_plugin(backfill_file);
  clear_planned_nodes();
}

static void take_back(scheduler_state* state) {
  if (!state->backfill) return;
  stop_slurm_plugin(state->backfill);
  state->backfill = NULL;
  if (state->has_logged_handover) info("fairwarp: in charge of backfill again");
  state->has_logged_handover = false;
}

static bool has_obstacle(const controller_copy* copy) {
  return copy->obstacle.cause[0] != '\0';
}

static void run_shadow_cycle(scheduler_state* state) {
  const double began_ms = wall_ms();
  controller_copy copy = {0};
  plan made = {0};
  copy_controller(&copy);
  if (!has_obstacle(&copy)) make_plan(&copy, &made);
  if (has_obstacle(&copy)) {
    log_once(state, "shadow: Slurm's backfill would be in charge", &copy.obstacle);
  } else {
    name_nodes(&copy, &made);
    compare_with_slurm(&copy, &made, wall_ms() - began_ms);
  }
  free_plan(&made);
  arena_free(&copy.memory);
}

static void note_dispute(scheduler_state* state, uint32_t refused, uint32_t held_back) {
  const uint32_t job = refused != 0 ? refused : held_back;
  state->was_refused = refused != 0;
  if (job == state->disputed) state->doubted = job;
  state->disputed = job;
}

/// Returns whether to run the next at once.
static bool run_cycle(scheduler_state* state) {
  const double began_ms = wall_ms();
  const double began_cpu_ms = cpu_ms();
  controller_copy copy = {0};
  plan made = {0};
  if (state->doubted != 0) {
    obstruct(&copy.obstacle, "a job on which it and fairwarp differ", state->doubted);
  } else {
    copy_controller(&copy);
  }
  const double copied_cpu_ms = cpu_ms();
  if (!has_obstacle(&copy)) make_plan(&copy, &made);

  // Slurm's thread may have started jobs since the copy, so a plan that is made beside it is void.
  const bool takes_back = !has_obstacle(&copy) && state->backfill;
  const bool is_ours = !has_obstacle(&copy) && !takes_back && !atomic_load(&is_reconfigured);
  double starts_ms = 0;
  double locked_ms = 0;
  if (has_obstacle(&copy)) {
    state->has_logged_handover |= log_once(state, "Slurm's backfill is in charge", &copy.obstacle);
    hand_over(state);
  } else if (takes_back) {
    take_back(state);
  } else if (is_ours) {
    name_nodes(&copy, &made);
    starts_ms = -cpu_ms();
    const uint32_t refused = start_due_jobs(&copy, &made);
    starts_ms += cpu_ms();
    note_dispute(state, refused, made.disputed);
    locked_ms = write_estimates(&copy, &made, began_ms);
  }
  const size_t planned = made.jobs.count;
  free_plan(&made);
  arena_free(&copy.memory);
  if (is_ours) {
    log_flag(BACKFILL,
             "fairwarp: cycle: %zu jobs planned in %.2f ms of CPU time, of which %.2f to copy "
             "and %.2f to start jobs; then %.2f ms under the write lock",
             planned, cpu_ms() - began_cpu_ms, copied_cpu_ms - began_cpu_ms, starts_ms, locked_ms);
  }
  return takes_back;
}

static void* run_cycles([[maybe_unused]] void* nothing) {
  prctl(PR_SET_NAME, "fairwarp", NULL, NULL, NULL);
  scheduler_state state = {0};
  double last_cycle_ms = wall_ms();
  while (sleep_until(&scheduler, wall_ms() + kPollMs)) {
    if (atomic_exchange(&is_reconfigured, false) && state.backfill)
      ((int (*)(void))dlsym(state.backfill, "sched_p_reconfig"))();
    const cycle_terms terms = read_terms(&state);
    if (terms.is_shadow) {
      hand_over(&state);
      if (terms.slurm_cycles != state.cycles_seen && terms.slurm_cycles > 0)
        run_shadow_cycle(&state);
      state.cycles_seen = terms.slurm_cycles;
    } else if (!terms.must_wait && terms.interval_s > 0 &&
               wall_ms() >= last_cycle_ms + 1e3 * (double)terms.interval_s && !run_cycle(&state)) {
      last_cycle_ms = wall_ms();
    }
  }
  if (state.backfill) stop_slurm_plugin(state.backfill);
  arena_free(&state.memory);
  return NULL;
}

/// It may run before the state is loaded, and under the controller's locks.
EXPORTED int init(void) {
  void* const backfill = open_slurm_plugin(backfill_file);
  if (!backfill) return SLURM_ERROR;
  dlclose(backfill);
  info("fairwarp: version %s is the backfill scheduler", fairwarp_version());
  start_agent(&scheduler, run_cycles);
  return SLURM_SUCCESS;
}

EXPORTED void fini(void) {
  stop_agent(&scheduler);
}

/// The thread passes it on, so that no lock of ours is taken under one of Slurm's.
EXPORTED int sched_p_reconfig(void) {
  atomic_store(&is_reconfigured, true);
  return SLURM_SUCCESS;
}
