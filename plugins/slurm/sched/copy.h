// A copy of the controller's state, in the library's records. It holds no pointer into slurmctld
// that is followed once the locks are gone.

#ifndef FAIRWARP_PLUGINS_COPY_H
#define FAIRWARP_PLUGINS_COPY_H

#include "plugins/slurm/common/settings.h"

/// Why a cycle must be Slurm's.
typedef struct {
  /// In a few words that are the same for all its cases. It is empty if there is none.
  char cause[256];
  /// The job that is one of them, or 0.
  uint32_t job;
} obstacle;

/// It keeps the first that it is given.
void obstruct(obstacle* found, const char* cause, uint32_t job);

/// What a cycle keeps of a waiting job besides its fairwarp_job.
typedef struct {
  /// As Slurm has them.
  uint32_t time_limit;
  uint32_t reason;
  bool has_estimate;
  /// By the plan, for a limit, a licence or a lasting cause.
  bool is_held_back;
} waiting_note;

typedef struct {
  arena memory;
  time_t now;
  obstacle obstacle;
  engine_setup setup;
  /// bf_max_job_test.
  size_t most_tests;

  ARRAY_OF(fairwarp_node) nodes;
  ARRAY_OF(fairwarp_switch) switches;
  ARRAY_OF(fairwarp_reservation) reservations;
  ARRAY_OF(fairwarp_association) associations;
  ARRAY_OF(fairwarp_limit_usage) limit_usage;
  uint64_t* licenses;
  ARRAY_OF(fairwarp_job) running;
  /// Those that may be scheduled, with a note for each.
  ARRAY_OF(fairwarp_job) waiting;
  ARRAY_OF(waiting_note) notes;
  /// The other waiting jobs that show an estimate.
  ARRAY_OF(uint32_t) outdated;
  /// By Slurm's index of a node, which is its id here too.
  uint32_t* busy_cpus;
  int node_indices;

  // These serve only while the copy is made.
  /// How many places an array of amounts has. The last few may never get a name.
  size_t tres_room;
  /// By position.
  ARRAY_OF(const part_record_t*) partitions;
  /// By Slurm's id. Position 0 stands for no QOS.
  uint32_t* qos_positions;
  ARRAY_OF(const slurmdb_assoc_rec_t*) accounts;
  /// By Slurm's id.
  bitstr_t* copied_associations;
  bool limits_memory;
} controller_copy;

/// Takes the read locks, and returns once it has a whole copy or an obstacle.
void copy_controller(controller_copy* copy);

// The parts of that, in their order.
void copy_settings(controller_copy* copy);
void copy_machine(controller_copy* copy);
void copy_qos(controller_copy* copy);
void copy_jobs(controller_copy* copy);
void copy_partition_rules(controller_copy* copy);

/// Copies the job's association and those above it, if they are new, and returns its id.
uint64_t copy_association_of(controller_copy* copy, const job_record_t* job);
/// The place of a resource such as gres/gpu:a100, which is given one if need be. `type` may be
/// NULL.
size_t tres_place(controller_copy* copy, const char* family, const char* name, const char* type);
uint64_t* new_amounts(controller_copy* copy);
/// `nodes` may be NULL.
const fairwarp_range* ranges_of(arena* memory, bitstr_t* nodes, size_t* count);
const char* preempt_mode_text(arena* memory, uint16_t mode);

static inline bool has_steps(const job_record_t* job) {
  return job->step_list && list_count(job->step_list) > 0;
}

/// Whether the job's association still has its QOS. It needs the read lock on associations.
bool has_valid_qos(const job_record_t* job);

#endif
