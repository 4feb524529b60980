/* libfairwarp: Slurm's priority pass and backfill cycle, for a controller to call.
 *
 * An engine keeps a copy of the controller's associations, nodes and jobs, and is sent only what
 * changes. It reads no clock and starts no job. Every back end and thread count gives the same
 * answers, and the order in which records were put does not matter.
 *
 * Calls    One thread at a time calls an engine. Different engines are independent. No pointer that
 *          is passed in is kept, but for the two in fairwarp_options. A deferred pthread_cancel()
 *          takes effect only after the call.
 * Errors   A call that does not return FAIRWARP_OK leaves a message for fairwarp_error(). Unless it
 *          returns FAIRWARP_FAILED it has changed nothing: a batch is taken whole or not at all.
 *          Later versions may add codes.
 * Structs  Zero a struct, and set `size` to its sizeof. In an array only the first `size` is read,
 *          and that goes for arrays of results too. Later versions add fields only at the end, and
 *          0 in those keeps today's meaning. A field that this library does not know must be 0.
 * Arrays   One of no elements may be NULL.
 * Ids      The caller's own: any 64-bit numbers. Associations, nodes, jobs and reservations each
 *          have their own.
 * Times    Seconds on the caller's clock, from 0 to 2^40. Backfill's grid begins at 0. */

#ifndef FAIRWARP_H
#define FAIRWARP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#define FAIRWARP_NEVER INT64_MAX
#define FAIRWARP_UNLIMITED UINT32_MAX

typedef enum fairwarp_status {
  FAIRWARP_OK = 0,
  FAIRWARP_BAD_ARGUMENT = 1,
  /* FAIRWARP_CUDA was asked for, and no GPU can be used. */
  FAIRWARP_NO_GPU = 2,
  /* The system could not read or write a file. */
  FAIRWARP_IO_ERROR = 3,
  /* The file is no saved state, is cut or altered, or has a later format. */
  FAIRWARP_BAD_FILE = 4,
  /* Memory ran out, or the like. Every later call on the engine fails too: destroy it. */
  FAIRWARP_FAILED = 5
} fairwarp_status;

/* One line on this thread's last call that failed, valid until its next one does. Never NULL. */
const char* fairwarp_error(void);

/* Of the library that is loaded, such as "1.2.0". */
const char* fairwarp_version(void);

/* Engines */

typedef struct fairwarp_engine fairwarp_engine;

enum {
  /* The CPU, and a GPU for work that is large enough. */
  FAIRWARP_AUTO = 0,
  /* The rules written plainly: slow, and there to check the others. */
  FAIRWARP_REFERENCE = 1,
  FAIRWARP_CPU = 2,
  FAIRWARP_CUDA = 3
};

/* How an engine runs. None of it changes an answer, and none of it is saved. */
typedef struct fairwarp_options {
  size_t size;
  uint32_t backend;
  /* The most that a call uses, up to 4096. 0 is one for each core. With 1, no pool is started. */
  uint32_t threads;
  /* If not NULL, it is given a line for a setting that has no effect and for a GPU that fails. It
   * runs inside a call, on the caller's thread, and must return without calling the engine. */
  void (*notice)(void* context, const char* line);
  void* context;
} fairwarp_options;

/* The rules. All but those of partitions and QOS last as long as the engine. */
typedef struct fairwarp_config {
  size_t size;
  /* The release whose rules to follow, such as "24.11". NULL is the newest that is known. */
  const char* slurm_version;
  /* Names with commas between, such as "batch,gpu". Jobs and nodes refer to them by position, from
   * 0. There is at least one partition. For `qos`, NULL is "normal". */
  const char* partitions;
  const char* qos;
  /* The resources that jobs and nodes count, such as "cpu,mem,gres/gpu". It must name all that
   * PriorityWeightTRES does, and each GRES and licence that has a limit. Memory, in MiB, is shared
   * out only if it names "mem". NULL is none. */
  const char* tres;
  /* NULL, or a list that ends in NULL. Each is KEY=VALUE as in slurm.conf, such as
   * "PriorityWeightAge=1000" or "bf_window=2880", or sets one key of a partition or QOS, as
   * "partition.gpu.PriorityTier=2" and "qos.high.Priority=100" do. What is not set has the
   * release's default, except that PriorityType is priority/multifactor and
   * AccountingStorageEnforce is limits. */
  const char* const* settings;
} fairwarp_config;

/* Makes an engine that holds only the root account. `options` may be NULL, for all zeros. On
 * failure *engine is NULL. */
fairwarp_status fairwarp_create(const fairwarp_config* config, const fairwarp_options* options,
                                fairwarp_engine** engine);

/* Does nothing with NULL. */
void fairwarp_destroy(fairwarp_engine* engine);

/* Where the priority passes now run; FAIRWARP_AUTO only for NULL. If the GPU fails, the call that
 * met the failure does its work again on the CPU, gives a notice and succeeds. From then on this is
 * FAIRWARP_CPU. */
uint32_t fairwarp_backend(const fairwarp_engine* engine);

/* Writes the config and all that was put or set since to a file that only its owner may read. It
 * is written beside `path`, flushed to disk and renamed, so `path` always holds a whole state. */
fairwarp_status fairwarp_save(fairwarp_engine* engine, const char* path);

/* Like fairwarp_create(), for an engine that ranks and plans as the saved one would. It reads the
 * files of every earlier version. */
fairwarp_status fairwarp_load(const char* path, const fairwarp_options* options,
                              fairwarp_engine** engine);

/* Changes
 *
 * A put adds each record, or replaces the whole of the one that has its id. Records are taken in
 * turn. A remove refuses an id that the engine does not hold. */

/* Changes keys of partitions and QOS, such as "partition.gpu.State=DOWN" or
 * "qos.normal.MaxJobsPU=8". The list ends in NULL. A partition's AllowAccounts and DenyAccounts
 * list the ids of accounts. */
fairwarp_status fairwarp_set(fairwarp_engine* engine, const char* const* settings);

/* The id of the root account, which cannot be put or removed. */
#define FAIRWARP_ROOT 0
/* As `shares`: Fairshare=parent. */
#define FAIRWARP_PARENT_SHARES 0x7fffffff

/* An account, or one user in one account. */
typedef struct fairwarp_association {
  size_t size;
  uint64_t id;
  /* An account that the engine holds, or that comes earlier in the batch. */
  uint64_t parent;
  /* Who the user is, such as a uid, for bf_max_job_user and the limits on each user. An account's
   * is not read. */
  uint64_t user;
  /* 1 for a user and 0 for an account. It cannot change. */
  uint32_t is_user;
  /* At most FAIRWARP_PARENT_SHARES. */
  uint32_t shares;
  /* Of siblings that tie in Fair Tree, the lower goes first, and then the lower id. */
  uint32_t order;
  /* For PriorityWeightAssoc. It is not inherited. */
  uint32_t priority;
  /* NULL, or its own limits in sacctmgr's words, with blanks between, such as
   * "GrpTRES=cpu=512,mem=2T MaxJobs=4". All but the Grp limits are inherited. */
  const char* limits;
} fairwarp_association;

/* A new association has no usage. To replace, move or remove one changes no association's usage. */
fairwarp_status fairwarp_put_associations(fairwarp_engine* engine,
                                          const fairwarp_association* associations, size_t count);
/* Refuses one that would leave a child behind, or a job that names it. */
fairwarp_status fairwarp_remove_associations(fairwarp_engine* engine, const uint64_t* ids,
                                             size_t count);

/* Node selection takes nodes in the order of their ids, and keeps a job's close together. */
typedef struct fairwarp_node {
  size_t size;
  uint64_t id;
  /* At least 1. */
  uint32_t cpus;
  /* 1 if it takes no new job, and otherwise 0. It still counts towards the size of the machine. */
  uint32_t is_down;
  /* Distinct positions in fairwarp_config.partitions. */
  const uint32_t* partitions;
  size_t partition_count;
  /* What it has of each of fairwarp_config.tres, up to 2^40. NULL is none of any. A job's TRES
   * factor is its part of the sum over the partition. Jobs with a fairwarp_request share out its
   * "mem" and its GRES. A count such as "gres/gpu" includes those of its types, such as
   * "gres/gpu:a100". */
  const uint64_t* tres;
  /* NULL, or names with commas between. */
  const char* features;
  /* Lighter nodes are chosen first. */
  uint32_t weight;
  /* The CPUs that CR_Core and CR_Socket hand out together. 0 is 1. */
  uint32_t cpus_per_core;
  uint32_t cpus_per_socket;
  /* Must be 0. */
  uint32_t unused;
} fairwarp_node;

fairwarp_status fairwarp_put_nodes(fairwarp_engine* engine, const fairwarp_node* nodes,
                                   size_t count);
fairwarp_status fairwarp_remove_nodes(fairwarp_engine* engine, const uint64_t* ids, size_t count);

/* The node ids from `first` to `last`, both included. It has no `size`, and will never grow. */
typedef struct fairwarp_range {
  uint64_t first;
  uint64_t last;
} fairwarp_range;

/* A switch, for TopologyPlugin=topology/tree. It has either nodes or switches under it. */
typedef struct fairwarp_switch {
  size_t size;
  /* The position of an earlier switch in the array, or FAIRWARP_UNLIMITED for one at the top. */
  uint64_t parent;
  const fairwarp_range* ranges;
  size_t range_count;
} fairwarp_switch;

/* Replaces all the switches. If there are any, a job gets only nodes that are under one of them.
 * Here and below, an id in a range is passed over for as long as it is no node's. */
fairwarp_status fairwarp_set_switches(fairwarp_engine* engine, const fairwarp_switch* switches,
                                      size_t count);

/* Sets how many the cluster has of each "license/..." in fairwarp_config.tres, up to 2^40. The
 * other places are not read. A licence with 0 is served from elsewhere, and taken to be free. */
fairwarp_status fairwarp_set_licenses(fairwarp_engine* engine, const uint64_t* tres);

/* Nodes that are set aside for the jobs that name the reservation. Who may do so is not checked. */
typedef struct fairwarp_reservation {
  size_t size;
  /* Not 0. */
  uint64_t id;
  int64_t start;
  /* After `start`. It may be FAIRWARP_NEVER. */
  int64_t end;
  /* The seconds after which it comes again: at least 3600, and as many as it lasts. Or 0. */
  int64_t period;
  /* 1 for the flags FLEX and ANY_NODES, and otherwise 0. */
  uint32_t is_flexible;
  uint32_t takes_any_nodes;
  const fairwarp_range* ranges;
  size_t range_count;
  /* 1 for the flags MAINT and OVERLAP, and otherwise 0. Where two reservations share nodes, a job
   * may use those only if its own has MAINT, or has OVERLAP while the other lacks MAINT. */
  uint32_t is_maintenance;
  uint32_t may_overlap;
  /* 1 for ALL_NODES or PART_NODES. Like MAINT, it closes a partition whose nodes it has all of. */
  uint32_t closes_partitions;
  /* Must be 0. */
  uint32_t unused;
} fairwarp_reservation;

fairwarp_status fairwarp_put_reservations(fairwarp_engine* engine,
                                          const fairwarp_reservation* reservations, size_t count);
/* Their jobs wait outside the order, as do those of a reservation that is yet to be put. */
fairwarp_status fairwarp_remove_reservations(fairwarp_engine* engine, const uint64_t* ids,
                                             size_t count);

/* As `memory_per_node`: --mem=0. */
#define FAIRWARP_ALL_MEMORY UINT64_MAX

/* What a job asks for, if that is more than a number of whole nodes. In each field 0 or NULL is
 * what sbatch takes without the option. */
typedef struct fairwarp_request {
  size_t size;
  /* 0 is exactly the job's `nodes`. Up to another number it takes as many as it can. With
   * FAIRWARP_UNLIMITED it takes as many as its CPUs need, as with --ntasks alone. */
  uint32_t max_nodes;
  uint32_t tasks;
  uint32_t tasks_per_node;
  uint32_t cpus_per_task;
  /* In MiB, up to 2^40. At most one of them is set. With neither, and no DefMemPerCPU or
   * DefMemPerNode, the job takes all the memory of its nodes. */
  uint64_t memory_per_node;
  uint64_t memory_per_cpu;
  /* By fairwarp_config.tres, up to 2^31. Only the places of GRES are read, and in `tres_per_job`
   * those of licences too. */
  const uint64_t* tres_per_node;
  const uint64_t* tres_per_task;
  const uint64_t* tres_per_job;
  /* As --constraint, such as "ib&(a100|h100)". Square brackets are read as parentheses, and a
   * feature with a count as met. */
  const char* features;
  /* A reservation's id. */
  uint64_t reservation;
  /* --time-min, at most the job's time limit. */
  uint32_t time_min_minutes;
  /* 1 for --exclusive, --contiguous and --spread-job, and otherwise 0. */
  uint32_t is_exclusive;
  uint32_t is_contiguous;
  uint32_t is_spread;

  /* --nodelist and --exclude. These ids are looked up when the job is put. A job that requires an
   * id which is then no node's, or a node that is later removed, never starts. */
  const fairwarp_range* required;
  size_t required_count;
  const fairwarp_range* excluded;
  size_t excluded_count;
  /* --mem-per-gpu, in MiB and up to 2^40. Beside it the other two kinds of memory are 0. */
  uint64_t memory_per_gpu;
  /* As the options of these names. FAIRWARP_UNLIMITED tasks lift CR_ONE_TASK_PER_CORE. */
  uint32_t cpus_per_gpu;
  uint32_t min_cpus_per_node;
  uint32_t tasks_per_core;
  uint32_t threads_per_core;
  /* 1 for --exclusive=user and --oversubscribe, and otherwise 0. */
  uint32_t is_exclusive_to_user;
  uint32_t allows_oversubscription;
  /* 1 if --ntasks fixed the number of tasks, and if --cpus-per-task keeps DefCpuPerGPU from
   * applying. Otherwise 0. */
  uint32_t counts_tasks;
  uint32_t names_cpus_per_task;
} fairwarp_request;

/* What a job has on each node of one range. It may be more than the node has. */
typedef struct fairwarp_share {
  size_t size;
  /* At least 1. */
  uint64_t cpus;
  /* As a node's. Only the places of "mem" and of GRES are read. */
  const uint64_t* tres;
} fairwarp_share;

enum {
  FAIRWARP_QUEUED = 0,
  /* It waits outside the order: for a hold, a dependency or a begin time. */
  FAIRWARP_BLOCKED = 1,
  FAIRWARP_RUNNING = 2
};

/* A job, or tasks of an array. */
typedef struct fairwarp_job {
  size_t size;
  uint64_t id;
  uint32_t state;

  /* These are read only of a job that waits, but see `request`. */
  /* A position in fairwarp_config.qos. */
  uint32_t qos;
  /* A user's. */
  uint64_t association;
  int64_t submit;
  /* When it began to age, or FAIRWARP_NEVER if it does not. */
  int64_t accrue;
  /* Distinct positions in fairwarp_config.partitions, and at least one. */
  const uint32_t* partitions;
  size_t partition_count;
  /* At least 1. Without a `request`, a plan gives it exactly so many, whole and of any size. */
  uint32_t nodes;
  /* For the size factor only. Slurm counts all the CPUs of an exclusive job's nodes. */
  uint32_t cpus;
  /* What it requests of each of fairwarp_config.tres, for priority only. NULL is none of any. */
  const uint64_t* tres;
  /* At least 1, or FAIRWARP_UNLIMITED. */
  uint32_t time_limit_minutes;
  /* One that was set by hand, or 0 to have it computed. */
  uint32_t priority;
  int32_t nice;
  int32_t site_factor;

  /* These are read only of a job that runs. It holds its nodes until it is replaced or removed. */
  /* When its time limit runs out, or FAIRWARP_NEVER. Plans and probes expect it to end within 365
   * days, and in a moment if this time has passed. */
  int64_t end;
  /* A node that several jobs have whole is busy until the last of them ends. */
  const fairwarp_range* ranges;
  size_t range_count;

  /* NULL for a job of whole nodes. A running job counts towards limits and licences, and may be
   * preempted, only if it has one. Of that job the engine also reads `qos`, `association`, the
   * first of its `partitions`, `priority`, the licences in its request and its
   * `is_exclusive_to_user` and `allows_oversubscription`, and the fields below but `task_count` and
   * `priorities`. */
  const fairwarp_request* request;
  /* The id of its array, or 0. It takes the place of `id` in the order. */
  uint64_t array;
  /* The most tasks of that array that may run at once, or 0. Give it in each record of the array,
   * since a running task without it is not counted. */
  uint32_t throttle;
  /* The waiting tasks that this record stands for, up to 2^22. 0 is 1. Each takes 4 bytes. */
  uint32_t task_count;

  /* These are read only of a job that runs. */
  int64_t start;
  /* When its grace time ends, if it has been told that it is preempted; or else 0. */
  int64_t grace_end;
  /* NULL if it has its nodes whole. Otherwise one for each range, and the ranges ascend. */
  const fairwarp_share* shares;

  /* NULL, or for a job that waits and has a `priority`, what stands for that in each of its
   * `partitions`. None is 0. */
  const uint32_t* priorities;
} fairwarp_job;

/* Both cost in proportion to `count`, taken over many calls. */
fairwarp_status fairwarp_put_jobs(fairwarp_engine* engine, const fairwarp_job* jobs, size_t count);
fairwarp_status fairwarp_remove_jobs(fairwarp_engine* engine, const uint64_t* ids, size_t count);

/* Usage */

/* What a job has run up since it was last charged. */
typedef struct fairwarp_charge {
  size_t size;
  uint64_t association;
  int64_t seconds;
  /* Its billing TRES times its QOS's UsageFactor. Not negative. */
  double rate;
} fairwarp_charge;

/* Decays all usage over `elapsed` seconds by PriorityDecayHalfLife. Then it adds each charge to its
 * association and all above it: seconds times rate, decayed over those seconds as Slurm does. Call
 * it once in each PriorityCalcPeriod, and with an `elapsed` of 0 for jobs that end in between. The
 * charges of one call total less than 2^62. */
fairwarp_status fairwarp_charge_usage(fairwarp_engine* engine, int64_t elapsed,
                                      const fairwarp_charge* charges, size_t count);

typedef struct fairwarp_usage {
  size_t size;
  uint64_t association;
  /* RawUsage, in billing-seconds. An account keeps its own total, and so does FAIRWARP_ROOT. */
  double usage;
  /* The fairshare factor, from 0 to 1. Under Fair Tree an account's is 0. */
  double fairshare;
} fairwarp_usage;

/* Sets `usage`, from 0 to 2^80, for exactly these associations and none above them. It does not
 * read `fairshare`. */
fairwarp_status fairwarp_set_usage(fairwarp_engine* engine, const fairwarp_usage* rows,
                                   size_t count);
/* Fills in `usage` and `fairshare` for each row's association. */
fairwarp_status fairwarp_get_usage(fairwarp_engine* engine, fairwarp_usage* rows, size_t count);

/* What GrpWall and GrpTRESMins count against an association or a QOS. */
typedef struct fairwarp_limit_usage {
  size_t size;
  /* An association's id, or with `is_qos` a position in fairwarp_config.qos. */
  uint64_t id;
  uint64_t is_qos;
  /* Both up to 2^40. `tres_minutes` goes by fairwarp_config.tres, and NULL is none of any. */
  uint64_t wall_minutes;
  const uint64_t* tres_minutes;
} fairwarp_limit_usage;

/* The engine keeps these as they are set. It neither decays nor charges them. */
fairwarp_status fairwarp_set_limit_usage(fairwarp_engine* engine, const fairwarp_limit_usage* rows,
                                         size_t count);

/* Answers */

/* A queued job in one of its partitions. */
typedef struct fairwarp_entry {
  size_t size;
  uint64_t job;
  uint32_t partition;
  uint32_t priority;
} fairwarp_entry;

/* The weighted factors, as sprio shows them. Their sum, plus the site factor and less the nice
 * value, is cut to a whole number from 1 to UINT32_MAX. For a priority set by hand all are 0. */
typedef struct fairwarp_factors {
  size_t size;
  double age;
  double association;
  double fairshare;
  double job_size;
  double partition;
  double qos;
  double tres;
} fairwarp_factors;

/* A priority pass at `now`. It writes the first `limit` entries of the order, or all if there are
 * fewer, and their number to *count. `factors` is NULL, or has as much room as `entries`.
 *
 * Entries go by a reservation, a QOS that may preempt the other's, higher PriorityTier, higher
 * priority, earlier submit time, lower job id, and then as their job lists its partitions. Under
 * PriorityFlags=INCR_ONLY no priority falls below that of the last pass, unless its job is put with
 * another submit time or number of partitions. */
fairwarp_status fairwarp_rank(fairwarp_engine* engine, int64_t now, size_t limit,
                              fairwarp_entry* entries, fairwarp_factors* factors, size_t* count);

/* What the factors of a priority are measured against. */
typedef struct fairwarp_scale {
  size_t size;
  /* Of the whole cluster. 0 is 1. */
  uint32_t nodes;
  uint32_t cpus;
  /* The largest that any association, partition and QOS has. */
  uint32_t association_priority;
  uint32_t job_factor;
  uint32_t qos_priority;
  /* Must be 0. */
  uint32_t unused;
  /* NULL, or a formula that takes the place of the weights, such as "fairshare * wait / limit". It
   * has the variables of `fairwarp simulate --order`. A priority is then the value
   * as a 32-bit float, in bits that keep its order, or 1 if there is no value. Its factors are 0.
   */
  const char* order;
} fairwarp_scale;

/* All that the priority of one job in one partition depends on. Fields that a fairwarp_job has too
 * mean the same. */
typedef struct fairwarp_standing {
  size_t size;
  int64_t submit;
  int64_t accrue;
  /* From 0 to 1. */
  double fairshare;
  const uint64_t* tres;
  /* The sum over the partition's nodes. NULL is none of any. */
  const uint64_t* partition_tres;
  uint32_t association_priority;
  uint32_t job_factor;
  uint32_t qos_priority;
  uint32_t nodes;
  uint32_t cpus;
  uint32_t time_limit_minutes;
  int32_t nice;
  int32_t site_factor;
  /* 1 if the job has several, and otherwise 0. Slurm then adds the terms in another order. */
  uint32_t in_several_partitions;
  /* Must be 0. */
  uint32_t unused;
} fairwarp_standing;

/* Writes the priority at `now` of each of `jobs`, for a controller that keeps its own queue. Of the
 * engine it reads only the config, and INCR_ONLY is left to the caller. `factors` is NULL, or has
 * room for `count`. So has `tres_factors`, for rows by fairwarp_config.tres that each add up to a
 * `tres` factor. After an error they hold nothing of use. */
fairwarp_status fairwarp_score(fairwarp_engine* engine, int64_t now, const fairwarp_scale* scale,
                               const fairwarp_standing* jobs, size_t count, uint32_t* priorities,
                               fairwarp_factors* factors, double* tres_factors);

typedef struct fairwarp_start {
  size_t size;
  uint64_t job;
  uint32_t partition;
  /* 1 if the job should be started at once, and 0 if `time` is an estimate. */
  uint32_t is_now;
  int64_t time;
  /* Its nodes, ascending; every id in a range is one. None if backfill reserved none, as beyond
   * bf_window. The engine owns them until its next fairwarp_plan(). */
  const fairwarp_range* ranges;
  size_t range_count;
  /* How many of its tasks should be started at once. The nodes are those of the first: put that one
   * as running, and the next plan gives those of the second. */
  uint64_t tasks_now;
  /* If it should be started at once on parts of nodes, one for each range, and otherwise NULL. They
   * lie `shares->size` bytes apart and last as `ranges` do. Both can go into its fairwarp_job. */
  const fairwarp_share* shares;
  /* The nodes of all the tasks that should be started at once, like `ranges`. */
  const fairwarp_range* task_ranges;
  size_t task_range_count;
  /* The time limit with which the first should be started: less than its own under --time-min.
   * It may be FAIRWARP_UNLIMITED, and is 0 unless `is_now`. */
  uint64_t time_limit_minutes;
  /* What `squeue --start` would show while the job waits: Slurm writes each later test, of another
   * task or in another partition, over the first. The time is FAIRWARP_NEVER if that leaves none.
   */
  int64_t shown_time;
  const fairwarp_range* shown_ranges;
  size_t shown_range_count;
} fairwarp_start;

/* A priority pass at `now`, and then Slurm's main scheduler and one backfill cycle over the first
 * `depth` entries. `starts` has room for `depth`. It writes one for each job that has a start time,
 * in the order of the queue, and their number to *count. No job changes: put those that you start
 * as FAIRWARP_RUNNING. */
fairwarp_status fairwarp_plan(fairwarp_engine* engine, int64_t now, size_t depth,
                              fairwarp_start* starts, size_t* count);

/* Why a backfill cycle ended: it had been through the queue, or had met a cap. */
enum {
  FAIRWARP_END_OF_QUEUE = 0,
  FAIRWARP_MAX_JOB_TEST = 1,
  FAIRWARP_MAX_JOB_START = 2,
  FAIRWARP_NODE_SPACE_SIZE = 3
};

/* The figures that sdiag gives of a backfill cycle. */
typedef struct fairwarp_cycle {
  size_t size;
  /* The tasks that no limit on jobs held, and those that counted towards bf_max_job_test. */
  uint64_t depth;
  uint64_t depth_tried;
  uint32_t table_size;
  uint32_t end;
} fairwarp_cycle;

/* Of the last fairwarp_plan(). There must have been one. */
fairwarp_status fairwarp_get_cycle(fairwarp_engine* engine, fairwarp_cycle* cycle);

typedef struct fairwarp_reason {
  size_t size;
  uint64_t job;
  /* As squeue prints it, such as "Resources" or "QOSMaxJobsPerUserLimit". It is "None" for a job
   * that runs or starts, and "Blocked" for FAIRWARP_BLOCKED. It lasts as long as the engine. */
  const char* reason;
} fairwarp_reason;

/* Fills in why each row's job waits, as the last fairwarp_plan() found. There must have been one.
 * A job that the plan did not reach has "Priority", unless it is blocked, or its partition or its
 * reservation keeps it out. */
fairwarp_status fairwarp_get_reasons(fairwarp_engine* engine, fairwarp_reason* rows, size_t count);

/* A running job that must make way. */
typedef struct fairwarp_victim {
  size_t size;
  uint64_t job;
  /* If it is the time of the plan, end the job before you start others. Otherwise its grace time
   * ends then: put it with that `grace_end`, and remove it when the time has come. */
  int64_t time;
} fairwarp_victim;

/* Writes the first `limit` of the jobs that the last fairwarp_plan() preempts, by id, and how many
 * there are in all to *count. There must have been one. */
fairwarp_status fairwarp_get_victims(fairwarp_engine* engine, size_t limit,
                                     fairwarp_victim* victims, size_t* count);

/* A job that might be submitted. */
typedef struct fairwarp_shape {
  size_t size;
  uint32_t partition;
  /* At least 1. */
  uint32_t nodes;
  /* In seconds, and at least 1. */
  int64_t duration;
} fairwarp_shape;

/* Writes to times[i] the first moment from which shapes[i] would fit, on its own, on whole nodes
 * around the reservations and the jobs that ran, started or had nodes reserved in the last
 * fairwarp_plan(). There must have been one, and changes since are not seen. It is FAIRWARP_NEVER
 * if there is none within ten years. A partition's limits on size and time are not tested. */
fairwarp_status fairwarp_probe(fairwarp_engine* engine, const fairwarp_shape* shapes, size_t count,
                               int64_t* times);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
