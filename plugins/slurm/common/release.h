// Slurm's internal headers, and one spelling of all that differs between its releases.

#ifndef FAIRWARP_PLUGINS_RELEASE_H
#define FAIRWARP_PLUGINS_RELEASE_H

// Slurm's other headers rely on this one.
#include <config.h>
// They rely on these two as well.
#include <slurm/slurm.h>
#include <src/slurmctld/slurmctld.h>
// The rest come in any order.
#include <src/common/assoc_mgr.h>
#include <src/common/hostlist.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#include <src/slurmctld/acct_policy.h>
#include <src/slurmctld/fed_mgr.h>
#include <src/slurmctld/job_scheduler.h>
#include <src/slurmctld/licenses.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/node_scheduler.h>
#include <src/slurmctld/proc_req.h>

#define SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#if SINCE(24, 11)
#include <src/interfaces/gres.h>
#include <src/interfaces/mcs.h>
#include <src/interfaces/priority.h>
#include <src/interfaces/select.h>
#include <src/interfaces/site_factor.h>
#include <src/interfaces/topology.h>

typedef list_t slurm_list;
typedef list_itr_t slurm_list_walk;
typedef priority_factors_t slurm_factors;

#elif SINCE(22, 5) && !SINCE(23, 2)
#include <src/common/gres.h>
#include <src/common/power.h>
#include <src/common/site_factor.h>
#include <src/common/slurm_mcs.h>
#include <src/common/slurm_priority.h>
#include <src/common/slurm_selecttype_info.h>
#include <src/common/slurm_topology.h>
#include <src/slurmctld/srun_comm.h>

typedef struct xlist slurm_list;
typedef struct listIterator slurm_list_walk;
typedef priority_factors_object_t slurm_factors;
typedef struct job_details job_details_t;

#define job_state_reason_num job_reason_num
#define job_state_reason_string job_reason_string
#define site_factor_g_init site_factor_plugin_init
#define site_factor_g_fini site_factor_plugin_fini

#else
#error "The plugins are for Slurm 22.05, and for 24.11 and later."
#endif

#if SINCE(25, 5)
#define PARTITION_PRIORITIES(job) ((job)->prio_mult)
#elif SINCE(24, 11)
#define PARTITION_PRIORITIES(job) ((job)->part_prio)
#endif

#ifndef JOB_IMPLICIT_MAX_NODES
#define JOB_IMPLICIT_MAX_NODES 0
#endif

/// NULL unless the job names several.
static inline slurm_list* qos_list_of([[maybe_unused]] const job_record_t* job) {
#if SINCE(24, 11)
  return job->qos_list;
#else
  return NULL;
#endif
}

/// One for each of a job's partitions with each of its QOS.
static inline size_t count_entries(const job_record_t* job) {
  return (size_t)(job->part_ptr_list ? list_count(job->part_ptr_list) : 1) *
         (size_t)(qos_list_of(job) ? list_count(qos_list_of(job)) : 1);
}

/// For each of a job's partitions in turn, and within that for each of its QOS. It is NULL if there
/// is none, or if an update of the job has left it too short.
static inline uint32_t* priorities_of(const job_record_t* job) {
#if SINCE(24, 11)
  uint32_t* const all =
      PARTITION_PRIORITIES(job) ? PARTITION_PRIORITIES(job)->priority_array : NULL;
#else
  uint32_t* const all = job->priority_array;
#endif
  return all && xsize(all) >= count_entries(job) * sizeof *all ? all : NULL;
}

/// Whether `whole_node` has one of the WHOLE_NODE_* values, which later became flags.
static inline bool has_whole_node_mode(uint8_t whole_node, uint8_t mode) {
  return SINCE(24, 11) ? (whole_node & mode) != 0 : whole_node == mode;
}

static inline int select_nodes_by_backfill(job_record_t* job) {
#if SINCE(24, 11)
  job_node_select_t selection = {.job_ptr = job};
  return select_nodes(&selection, false, false, SLURMDB_JOB_FLAG_BACKFILL);
#else
  const int status = select_nodes(job, false, NULL, NULL, false, SLURMDB_JOB_FLAG_BACKFILL);
  if (status == SLURM_SUCCESS) power_g_job_start(job);
  return status;
#endif
}

static inline void end_list_walk(slurm_list_walk** walk) {
  if (*walk) list_iterator_destroy(*walk);
}

/// A loop over one of Slurm's lists, which may be NULL. `break` and `return` may leave it.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` make a declaration.
#define FOR_EACH(type, item, list)                                                               \
  for (slurm_list_walk * item##_walk                                                             \
           __attribute__((cleanup(end_list_walk))) = (list) ? list_iterator_create(list) : NULL, \
           *item##_once = item##_walk;                                                           \
       item##_once; item##_once = NULL)                                                          \
    for (type* item = list_next(item##_walk); item; item = list_next(item##_walk))
// NOLINTEND(bugprone-macro-parentheses)

/// What slurmctld looks up in a plugin. All else is hidden.
#define EXPORTED __attribute__((visibility("default")))

#endif
