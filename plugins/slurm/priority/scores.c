// Priorities, by fairwarp_score(). Jobs go to it in small batches, so that each answer is written
// while its record is still in the cache.

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "plugins/slurm/priority/parts.h"

enum { kBatch = 64 };

/// It holds the weights and nothing else. The lock is taken after any of Slurm's.
static struct {
  pthread_mutex_t lock;
  fairwarp_engine* engine;
  uint32_t tres_count;
  /// By TRES, or NULL without PriorityWeightTRES.
  double* tres_weights;
  char* order;
} weights = {.lock = PTHREAD_MUTEX_INITIALIZER};

/// Where the answer for one standing goes.
typedef struct {
  uint32_t* priority;
  /// Whether INCR_ONLY holds it up.
  bool has_floor;
  /// Set for the job's own priority, which comes with its factors.
  job_record_t* job;
} destination;

typedef struct {
  arena memory;
  time_t now;
  fairwarp_scale scale;
  bool has_failed;
  size_t count;
  fairwarp_standing standings[kBatch];
  destination destinations[kBatch];
  fairwarp_factors factors[kBatch];
  /// A row for each standing, or NULL without PriorityWeightTRES.
  double* tres_factors;
} score_batch;

const char* order_formula(void) {
  const char* const item = xstrcasestr(slurm_conf.priority_params, "order=");
  return item ? strchr(item, '=') + 1 : NULL;
}

void forget_weights(void) {
  pthread_mutex_lock(&weights.lock);
  fairwarp_destroy(weights.engine);
  weights.engine = NULL;
  xfree(weights.tres_weights);
  xfree(weights.order);
  pthread_mutex_unlock(&weights.lock);
}

/// Slurm has applied ACCRUE_ALWAYS to each job's accrue time already.
static void add_weights(arena* memory, text_list* settings) {
  static const flag_name flags[] = {{PRIORITY_FLAGS_SIZE_RELATIVE, "SMALL_RELATIVE_TO_TIME"},
                                    {PRIORITY_FLAGS_NO_NORMAL_ASSOC, "NO_NORMAL_ASSOC"},
                                    {PRIORITY_FLAGS_NO_NORMAL_PART, "NO_NORMAL_PART"},
                                    {PRIORITY_FLAGS_NO_NORMAL_QOS, "NO_NORMAL_QOS"},
                                    {PRIORITY_FLAGS_NO_NORMAL_TRES, "NO_NORMAL_TRES"},
                                    {0}};
  add_text(memory, settings, "PriorityFlags=%s",
           flag_names(memory, slurm_conf.priority_flags, flags));
  add_text(memory, settings, "PriorityFavorSmall=%s",
           slurm_conf.priority_favor_small ? "yes" : "no");
  add_text(memory, settings, "PriorityMaxAge=%s",
           duration_text(memory, slurm_conf.priority_max_age));
  add_text(memory, settings, "PriorityWeightAge=%u", slurm_conf.priority_weight_age);
  add_text(memory, settings, "PriorityWeightAssoc=%u", slurm_conf.priority_weight_assoc);
  add_text(memory, settings, "PriorityWeightFairshare=%u", slurm_conf.priority_weight_fs);
  add_text(memory, settings, "PriorityWeightJobSize=%u", slurm_conf.priority_weight_js);
  add_text(memory, settings, "PriorityWeightPartition=%u", slurm_conf.priority_weight_part);
  add_text(memory, settings, "PriorityWeightQOS=%u", slurm_conf.priority_weight_qos);
  text_list by_tres = {0};
  for (uint32_t i = 0; weights.tres_weights && i < weights.tres_count; ++i) {
    if (weights.tres_weights[i] == 0) continue;
    add_text(memory, &by_tres, "%s=%.17g", assoc_mgr_tres_name_array[i], weights.tres_weights[i]);
  }
  if (by_tres.count > 0)
    add_text(memory, settings, "PriorityWeightTRES=%s", joined(memory, &by_tres));
}

/// A mistake in the formula must not stop a controller that is being reconfigured.
static void read_order(void) {
  xfree(weights.order);
  const fairwarp_scale scale = {.size = sizeof scale, .order = order_formula()};
  if (!scale.order || !weights.engine) return;
  if (fairwarp_score(weights.engine, 0, &scale, NULL, 0, NULL, NULL, NULL) == FAIRWARP_OK) {
    weights.order = xstrdup(scale.order);
  } else {
    error("fairwarp: PriorityParameters: %s; priorities go by the weights", fairwarp_error());
  }
}

static void read_weights(arena* memory) {
  fairwarp_destroy(weights.engine);
  xfree(weights.tres_weights);
  weights.tres_count = (uint32_t)slurmctld_tres_cnt;
  weights.tres_weights =
      slurm_get_tres_weight_array(slurm_conf.priority_weight_tres, slurmctld_tres_cnt, false);
  engine_setup setup = {0};
  add_slurm_tres(memory, &setup, weights.tres_count);
  add_weights(memory, &setup.settings);
  weights.engine = open_engine(memory, &setup, (fairwarp_options){.backend = FAIRWARP_CPU});
  read_order();
}

static void begin_batches(score_batch* batch, time_t now) {
  *batch = (score_batch){.now = now};
  pthread_mutex_lock(&weights.lock);
  if (!weights.engine || weights.tres_count != (uint32_t)slurmctld_tres_cnt)
    read_weights(&batch->memory);
  batch->scale = (fairwarp_scale){.size = sizeof batch->scale,
#if SINCE(24, 11)
                                  .nodes = (uint32_t)active_node_record_count,
#else
                                  .nodes = (uint32_t)node_record_count,
#endif
                                  .cpus = cluster_cpus,
                                  .job_factor = part_max_priority,
                                  .qos_priority = g_qos_max_priority,
                                  .order = weights.order};
  batch->factors->size = sizeof *batch->factors;
  if (weights.tres_weights)
    batch->tres_factors = ARENA_ARRAY(&batch->memory, double, kBatch*(size_t)weights.tres_count);
}

static void store_tres_factors(slurm_factors* stored, const double* row) {
  const size_t count = row ? weights.tres_count : 0;
  if (stored->tres_cnt != count || (count > 0 && !stored->priority_tres)) {
    xfree(stored->priority_tres);
    xfree(stored->tres_weights);
    stored->tres_cnt = (uint32_t)count;
    if (count > 0) stored->priority_tres = xcalloc(count, sizeof *row);
    if (count > 0) stored->tres_weights = xcalloc(count, sizeof *row);
  }
  if (count == 0) return;
  memcpy(stored->priority_tres, row, count * sizeof *row);
  memcpy(stored->tres_weights, weights.tres_weights, count * sizeof *row);
}

static void store_factors(job_record_t* job, const fairwarp_factors* factors,
                          const double* tres_row) {
  if (!job->prio_factors) job->prio_factors = xmalloc(sizeof *job->prio_factors);
  slurm_factors* const stored = job->prio_factors;
  stored->priority_age = factors->age;
  stored->priority_assoc = factors->association;
  stored->priority_fs = factors->fairshare;
  stored->priority_js = factors->job_size;
  stored->priority_part = factors->partition;
  stored->priority_qos = factors->qos;
  stored->priority_site = job->site_factor;
  stored->nice = job->details->nice;
  store_tres_factors(stored, tres_row);
}

static void score(score_batch* batch) {
  uint32_t priorities[kBatch];
  const size_t count = batch->count;
  batch->count = 0;
  batch->has_failed =
      batch->has_failed || !weights.engine ||
      fairwarp_score(weights.engine, batch->now, &batch->scale, batch->standings, count, priorities,
                     batch->factors, batch->tres_factors) != FAIRWARP_OK;
  const bool only_rises = slurm_conf.priority_flags & PRIORITY_FLAGS_INCR_ONLY;
  for (size_t i = 0; i < count; ++i) {
    const destination to = batch->destinations[i];
    // A priority of 0 would hold the job, so one that has none yet gets the least.
    if (batch->has_failed) priorities[i] = MAX(*to.priority, 1);
    *to.priority = only_rises && to.has_floor ? MAX(*to.priority, priorities[i]) : priorities[i];
    if (!to.job || batch->has_failed) continue;
    store_factors(to.job, &batch->factors[i],
                  batch->tres_factors ? batch->tres_factors + i * weights.tres_count : NULL);
  }
}

/// Returns whether all have been scored. An engine that has failed is made again next time.
static bool end_batches(score_batch* batch) {
  if (batch->count > 0) score(batch);
  if (batch->has_failed) {
    fairwarp_destroy(weights.engine);
    weights.engine = NULL;
  }
  pthread_mutex_unlock(&weights.lock);
  arena_free(&batch->memory);
  return !batch->has_failed;
}

/// What the job was given counts, where it has had an allocation.
static const uint64_t* tres_of(score_batch* batch, const job_record_t* job) {
  if (!batch->tres_factors || !job->tres_alloc_cnt) return job->tres_req_cnt;
  uint64_t* const amounts = ARENA_ARRAY(&batch->memory, uint64_t, weights.tres_count);
  for (uint32_t i = 0; i < weights.tres_count; ++i) {
    const uint64_t requested = job->tres_req_cnt ? job->tres_req_cnt[i] : 0;
    amounts[i] = job->tres_alloc_cnt[i] == NO_CONSUME_VAL64 ? requested : job->tres_alloc_cnt[i];
  }
  return amounts;
}

static fairwarp_standing standing_of(score_batch* batch, const job_record_t* job) {
  const job_details_t* const details = job->details;
  const uint32_t most_cpus = details->max_cpus != NO_VAL ? details->max_cpus : details->min_cpus;
  const uint32_t limit =
      job->time_limit == NO_VAL && job->part_ptr ? job->part_ptr->max_time : job->time_limit;
  return (fairwarp_standing){
      .size = sizeof(fairwarp_standing),
      .submit = details->submit_time,
      .accrue = details->accrue_time != 0 ? details->accrue_time : FAIRWARP_NEVER,
      .tres = tres_of(batch, job),
      .nodes = details->min_nodes,
      .cpus = job->total_cpus != 0 ? job->total_cpus : most_cpus,
      .time_limit_minutes = MAX(limit, 1),
      .nice = (int32_t)((int64_t)details->nice - NICE_OFFSET),
      .site_factor = (int32_t)((int64_t)job->site_factor - NICE_OFFSET)};
}

static void add_standing(score_batch* batch, fairwarp_standing standing,
                         const part_record_t* partition, const slurmdb_qos_rec_t* qos,
                         destination to) {
  if (batch->count == kBatch) score(batch);
  standing.job_factor = partition ? partition->priority_job_factor : 0;
  standing.partition_tres = partition ? partition->tres_cnt : NULL;
  standing.qos_priority = qos ? qos->priority : 0;
  batch->standings[batch->count] = standing;
  batch->destinations[batch->count++] = to;
}

/// The array that priorities_of() gives, made to suit the job's lists.
static uint32_t* priority_places(job_record_t* job) {
#if SINCE(24, 11)
  if (!job->part_ptr_list && !job->qos_list) return NULL;
  if (!PARTITION_PRIORITIES(job)) PARTITION_PRIORITIES(job) = xmalloc(sizeof(priority_mult_t));
  priority_mult_t* const places = PARTITION_PRIORITIES(job);
  if (!priorities_of(job) || places->last_update < last_part_update) {
    xfree(places->priority_array);
    xfree(places->priority_array_names);
    places->last_update = time(NULL);
    places->priority_array = xcalloc(count_entries(job), sizeof(uint32_t));
    if (job->part_ptr_list) places->priority_array_names = part_list_to_xstr(job->part_ptr_list);
  }
  return places->priority_array;
#else
  if (!job->part_ptr_list) return NULL;
  list_sort(job->part_ptr_list, priority_sort_part_tier);
  if (priorities_of(job)) return job->priority_array;
  xfree(job->priority_array);
  job->priority_array = xcalloc(count_entries(job) + 1, sizeof(uint32_t));
  return job->priority_array;
#endif
}

/// Returns the place after the last that it has used.
static uint32_t* add_each_qos(score_batch* batch, const job_record_t* job,
                              fairwarp_standing standing, const part_record_t* partition,
                              uint32_t* place) {
  if (!qos_list_of(job))
    add_standing(batch, standing, partition, job->qos_ptr, (destination){place++, true, NULL});
  FOR_EACH(const slurmdb_qos_rec_t, qos, qos_list_of(job))
  add_standing(batch, standing, partition, qos, (destination){place++, true, NULL});
  return place;
}

static void add_job(score_batch* batch, job_record_t* job, destination to) {
  fairwarp_standing standing = standing_of(batch, job);
  const slurmdb_assoc_rec_t* const owner = job->assoc_ptr;
  if (owner) {
    standing.fairshare = MIN(owner->usage->fs_factor, 1);
    standing.association_priority = owner->priority;
    // Slurm shows a plugin the largest only through the ratios that it has taken to it.
    if (owner->usage->priority_norm > 0)
      batch->scale.association_priority =
          (uint32_t)llround(owner->priority / owner->usage->priority_norm);
  }
  add_standing(batch, standing, job->part_ptr, job->qos_ptr, to);
  // These are written once the batch is full.
  if (job->prio_factors) {
    prefetch_bytes(job->prio_factors->priority_tres, job->prio_factors->tres_cnt * sizeof(double));
    prefetch_bytes(job->prio_factors->tres_weights, job->prio_factors->tres_cnt * sizeof(double));
  }

  uint32_t* place = priority_places(job);
  if (!place) return;
  standing.in_several_partitions = 1;
  if (!job->part_ptr_list) add_each_qos(batch, job, standing, job->part_ptr, place);
  FOR_EACH(const part_record_t, partition, job->part_ptr_list)
  place = add_each_qos(batch, job, standing, partition, place);
}

static bool is_set_by_hand(const job_record_t* job) {
  return job->direct_set_prio && job->priority > 0;
}

bool refresh_priorities(const job_array* jobs, time_t now) {
  score_batch batch;
  begin_batches(&batch, now);
  for (size_t i = 0; i < jobs->count; ++i) {
    prefetch_bytes(job_ahead(jobs, i + kJobsAhead + kJobsAhead), sizeof(job_record_t));
    const job_record_t* const soon = job_ahead(jobs, i + kJobsAhead);
    prefetch_bytes(soon->details, sizeof *soon->details);
    prefetch_bytes(soon->prio_factors, sizeof *soon->prio_factors);
    prefetch_bytes(soon->tres_req_cnt,
                   weights.tres_weights ? weights.tres_count * sizeof(uint64_t) : 0);

    job_record_t* const job = jobs->items[i];
    const bool is_due =
        IS_JOB_PENDING(job) || slurm_conf.priority_flags & PRIORITY_FLAGS_CALCULATE_RUNNING;
    if (!is_due || job->priority == 0 || IS_JOB_POWER_UP_NODE(job) || is_set_by_hand(job) ||
        !job->details)
      continue;
    add_job(&batch, job, (destination){&job->priority, true, job});
  }
  if (jobs->count > 0) last_job_update = time(NULL);
  return end_batches(&batch);
}

uint32_t priority_of_job(job_record_t* job, time_t now) {
  if (is_set_by_hand(job) || !job->details) return job->details ? job->priority : 0;
  uint32_t priority = 0;
  score_batch batch;
  begin_batches(&batch, now);
  add_job(&batch, job, (destination){&priority, false, job});
  if (!end_batches(&batch))
    error("fairwarp: %pJ has priority 1 until the next pass: %s", job, fairwarp_error());
  return priority;
}

void place_factors(const job_record_t* job, const part_record_t* partition,
                   const slurmdb_qos_rec_t* qos, slurm_factors* factors) {
  uint32_t priority = 0;
  score_batch batch;
  begin_batches(&batch, time(NULL));
  add_standing(&batch, standing_of(&batch, job), partition, qos,
               (destination){&priority, false, NULL});
  score(&batch);
  if (!batch.has_failed) {
    factors->priority_part = batch.factors->partition;
    factors->priority_qos = batch.factors->qos;
    store_tres_factors(factors, batch.tres_factors);
  }
  end_batches(&batch);
}
