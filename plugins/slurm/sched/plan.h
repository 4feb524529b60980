// The library's plan for a copy of the controller, and what becomes of it.

#ifndef FAIRWARP_PLUGINS_PLAN_H
#define FAIRWARP_PLUGINS_PLAN_H

#include "plugins/slurm/sched/copy.h"

/// A start in the plan, with what the copy has of its job.
typedef struct {
  fairwarp_start start;
  const fairwarp_job* job;
  waiting_note* note;
  /// The nodes to show, as Slurm names them, or NULL if it has none. It is from xmalloc().
  char* node_names;
  /// Their CPUs if it would have them whole, and otherwise 0.
  uint32_t whole_cpus;
} planned_job;

/// The job's StartTime while it waits, or 0 for none.
static inline time_t estimate_of(const planned_job* planned) {
  return planned->start.shown_time == FAIRWARP_NEVER ? 0 : planned->start.shown_time;
}

/// A waiting job whose Reason is to change.
typedef struct {
  uint32_t job;
  uint32_t from;
  uint32_t to;
} new_reason;

typedef struct {
  fairwarp_engine* engine;
  /// The places in the copy of the waiting jobs that the engine has.
  ARRAY_OF(size_t) head;
  /// How many of those its backfill may have passed without counting them.
  size_t uncounted;
  /// In the order of the queue.
  ARRAY_OF(planned_job) jobs;
  ARRAY_OF(fairwarp_victim) victims;
  ARRAY_OF(new_reason) reasons;
  fairwarp_cycle cycle;
  /// One for each waiting job in each of its partitions.
  size_t entries;
  /// A job that the plan holds back, and that Slurm finds to lack only nodes; or 0.
  uint32_t disputed;
} plan;

/// Fills in `head` for a cycle that tests so many jobs. It has at least the first N of the queue,
/// where N is the result; that is SIZE_MAX if no job is left out.
size_t choose_head(controller_copy* copy, size_t tests, plan* made);
/// It takes no lock. Any error, and any setting that the library does not model, becomes the copy's
/// obstacle.
void make_plan(controller_copy* copy, plan* made);
/// The part of that which fills in `reasons` and `disputed`. Returns whether the engine answered.
bool read_reasons(controller_copy* copy, plan* made);
/// Fills in `node_names` and `whole_cpus`, under the read lock on nodes.
void name_nodes(const controller_copy* copy, plan* made);
void free_plan(plan* made);

/// The caller frees it. It needs a lock on nodes.
bitstr_t* bitmap_of(const fairwarp_range* ranges, size_t count);

/// Has Slurm start the jobs that are due, and preempt for those that must. Returns the first job
/// that Slurm has refused for no reason that the plan could have been blind to, or 0.
uint32_t start_due_jobs(const controller_copy* copy, const plan* made);

/// Writes the estimates, the Reasons, the planned nodes and sdiag's figures. Returns for how many
/// milliseconds it held the write locks.
double write_estimates(controller_copy* copy, plan* made, double began_ms);
/// Takes the mark PLANNED off every node, under the write lock.
void clear_planned_nodes(void);

/// Logs how the plan compares with the estimates that Slurm's backfill has left.
void compare_with_slurm(const controller_copy* copy, const plan* made, double our_ms);

#endif
