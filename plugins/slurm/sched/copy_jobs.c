// Running and waiting jobs.

#include <string.h>

#include "plugins/slurm/common/job_walk.h"
#include "plugins/slurm/sched/copy.h"

/// Slurm has two values for "not given", in each width.
static uint32_t given16(uint16_t value) {
  return value >= NO_VAL16 ? 0 : value;
}

static uint32_t given32(uint32_t value) {
  return value >= NO_VAL ? 0 : value;
}

static uint32_t position_of(const controller_copy* copy, const part_record_t* partition) {
  uint32_t position = 0;
  while (position < copy->partitions.count && copy->partitions.items[position] != partition)
    ++position;
  return position;
}

static void add_amount(controller_copy* copy, const uint64_t** amounts, size_t place,
                       uint64_t amount) {
  if (amount == 0) return;
  if (!*amounts) *amounts = new_amounts(copy);
  ((uint64_t*)*amounts)[place] += amount;
}

static bool is_shared_device(const gres_state_t* gres) {
  return xstrcmp(gres->gres_name, "mps") == 0 || xstrcmp(gres->gres_name, "shard") == 0;
}

/// What running and waiting jobs have in common.
static fairwarp_job job_record_of(controller_copy* copy, const job_record_t* job,
                                  fairwarp_request* request) {
  const job_details_t* const details = job->details;
  if (job->licenses && strpbrk(job->licenses, "|("))
    obstruct(&copy->obstacle, "a choice of licences", job->job_id);
  FOR_EACH(const licenses_t, license, job->license_list)
  add_amount(copy, &request->tres_per_job, tres_place(copy, "license", license->name, NULL),
             license->total);
  request->size = sizeof *request;
  request->is_exclusive_to_user = has_whole_node_mode(details->whole_node, WHOLE_NODE_USER);
  request->allows_oversubscription = details->share_res == 1;

  const job_record_t* const array =
      job->array_job_id == 0 ? NULL : find_job_record(job->array_job_id);
  const slurmdb_qos_rec_t* const qos = job->qos_ptr;
  return (fairwarp_job){
      .size = sizeof(fairwarp_job),
      .id = job->job_id,
      .qos = qos && qos->id < g_qos_count ? copy->qos_positions[qos->id] : 0,
      .association = copy_association_of(copy, job),
      .priority = job->priority,
      .request = request,
      .array = job->array_job_id,
      .throttle = array && array->array_recs ? array->array_recs->max_run_tasks : 0};
}

/// What the job has on the node at this place among its own.
static fairwarp_share share_of(controller_copy* copy, const job_record_t* job, uint32_t place) {
  const job_resources_t* const held = job->job_resrcs;
  fairwarp_share share = {.size = sizeof share, .cpus = MAX(held->cpus[place], 1)};
  if (held->memory_allocated)
    add_amount(copy, &share.tres, TRES_ARRAY_MEM, held->memory_allocated[place]);
  FOR_EACH(const gres_state_t, gres, job->gres_list_alloc) {
    const gres_job_state_t* const given = gres->gres_data;
    if (is_shared_device(gres)) obstruct(&copy->obstacle, "shards or MPS", job->job_id);
    if (!given->gres_cnt_node_alloc || place >= given->node_cnt) continue;
    const uint64_t count = given->gres_cnt_node_alloc[place];
    if (count == NO_CONSUME_VAL64) continue;
    add_amount(copy, &share.tres, tres_place(copy, "gres", gres->gres_name, NULL), count);
    if (given->type_name)
      add_amount(copy, &share.tres, tres_place(copy, "gres", gres->gres_name, given->type_name),
                 count);
  }
  return share;
}

/// A job that has its nodes whole is quicker to plan around, but then counts as having all their
/// memory.
static bool counts_as_whole(const controller_copy* copy, const job_record_t* job) {
  const bool is_whole = xstrcmp(slurm_conf.select_type, "select/linear") == 0 ||
                        has_whole_node_mode(job->job_resrcs->whole_node, WHOLE_NODE_REQUIRED);
  return is_whole && !copy->limits_memory && job->details->share_res != 1;
}

static void copy_running(controller_copy* copy, const job_record_t* job) {
  arena* const memory = &copy->memory;
  const job_resources_t* const held = job->job_resrcs;
  uint32_t* const partition = ARENA_ARRAY(memory, uint32_t, 1);
  *partition = position_of(copy, job->part_ptr);
  if (!held || !held->node_bitmap || !held->cpus || !job->details ||
      *partition == copy->partitions.count)
    return obstruct(&copy->obstacle, "a running job without resources or a partition", job->job_id);

  fairwarp_job record = job_record_of(copy, job, ARENA_ARRAY(memory, fairwarp_request, 1));
  record.state = FAIRWARP_RUNNING;
  record.partitions = partition;
  record.partition_count = 1;
  record.start = job->start_time;
  record.end = job->end_time;
  // To give a job notice, Slurm brings its end forward.
  record.grace_end = job->preempt_time != 0 ? job->end_time : 0;
  record.ranges = ranges_of(memory, held->node_bitmap, &record.range_count);

  const bool is_whole = counts_as_whole(copy, job);
  fairwarp_range* const nodes = ARENA_ARRAY(memory, fairwarp_range, is_whole ? 0 : held->nhosts);
  fairwarp_share* const shares = ARENA_ARRAY(memory, fairwarp_share, is_whole ? 0 : held->nhosts);
  uint32_t place = 0;
  for (size_t i = 0; i < record.range_count; ++i) {
    for (uint64_t node = record.ranges[i].first;
         node <= record.ranges[i].last && place < held->nhosts; ++node, ++place) {
      copy->busy_cpus[node] += held->cpus[place];
      if (is_whole) continue;
      nodes[place] = (fairwarp_range){node, node};
      shares[place] = share_of(copy, job, place);
    }
  }
  if (!is_whole) {
    record.ranges = nodes;
    record.range_count = place;
    record.shares = shares;
  }
  *APPEND(memory, copy->running) = record;
}

/// Only Slurm's main scheduler tests dependencies, which needs the write lock. It clears the begin
/// time of a job that must wait for another, and sets it again once that is over.
static bool may_be_scheduled(const job_record_t* job, time_t now) {
  const job_details_t* const details = job->details;
  if (IS_JOB_COMPLETING(job) || IS_JOB_REVOKED(job) || job->priority == 0 || !details ||
      details->begin_time == 0 || details->begin_time > now || details->prolog_running) {
    return false;
  }
  switch (job->state_reason) {
    case FAIL_ACCOUNT:
    case FAIL_QOS:
    case WAIT_DEPENDENCY:
    case WAIT_DEP_INVALID:
    case WAIT_HELD:
    case WAIT_HELD_USER:
    case WAIT_MAX_REQUEUE:
    case WAIT_RESV_DELETED: return false;
    // This Reason outlasts the steps of a requeued job.
    case WAIT_CLEANING: return !has_steps(job) && has_valid_qos(job);
    default: return has_valid_qos(job);
  }
}

static bool has_limits_set_by_hand(const job_record_t* job) {
  bool is_set = job->limit_set.time == ADMIN_SET_LIMIT;
  for (int i = 0; job->limit_set.tres && i < slurmctld_tres_cnt; ++i)
    is_set |= job->limit_set.tres[i] == ADMIN_SET_LIMIT;
  return is_set;
}

/// The first of the job's options that the library cannot be told of, or NULL.
static const char* unmodelled_option(const job_record_t* job) {
  const job_details_t* const details = job->details;
  const multi_core_data_t* const layout = details->mc_ptr;
  if (job->het_job_id != 0) return "a heterogeneous job";
  if (job->burst_buffer) return "a burst buffer";
  if (job->resv_list || qos_list_of(job)) return "several reservations or QOS for one job";
  if (details->prefer) return "--prefer";
  if (details->features && strpbrk(details->features, "[*"))
    return "a --constraint with brackets or counts";
  if (job->req_switch > 0) return "--switches";
  if (job->reboot) return "--reboot";
  if (details->core_spec != NO_VAL16) return "--core-spec";
  if (details->overcommit) return "--overcommit";
  if (given32(details->pn_min_tmp_disk) > 0) return "--tmp";
  if (given16(details->ntasks_per_tres) > 0) return "--ntasks-per-gpu";
  if (job->bit_flags & GRES_ENFORCE_BIND) return "--gres-flags=enforce-binding";
  if (layout && given16(layout->sockets_per_node) + given16(layout->cores_per_socket) +
                        given16(layout->ntasks_per_socket) >
                    0)
    return "an option on sockets";
  if (given32((uint32_t)job->deadline) > 0 && (job->time_min > 0 || job->time_limit >= NO_VAL))
    return "--deadline without a fixed time limit";
  if (has_limits_set_by_hand(job)) return "a limit that an administrator has set for one job";
#if SINCE(24, 11)
  if (details->job_size_bitmap || details->segment_size > 0 || details->whole_node & WHOLE_TOPO)
    return "a list of sizes, --segment or --exclusive=topo";
#endif
  return NULL;
}

static void read_devices(controller_copy* copy, const job_record_t* job,
                         fairwarp_request* request) {
  FOR_EACH(const gres_state_t, gres, job->gres_list_req) {
    const gres_job_state_t* const asked = gres->gres_data;
    if (is_shared_device(gres)) obstruct(&copy->obstacle, "shards or MPS", job->job_id);
    if (asked->gres_per_socket > 0) obstruct(&copy->obstacle, "an option on sockets", job->job_id);
    const size_t place = tres_place(copy, "gres", gres->gres_name, asked->type_name);
    add_amount(copy, &request->tres_per_node, place, asked->gres_per_node);
    add_amount(copy, &request->tres_per_task, place, asked->gres_per_task);
    // Slurm works this one out from the others where it can.
    if (job->tres_per_job) add_amount(copy, &request->tres_per_job, place, asked->gres_per_job);
    request->cpus_per_gpu = MAX(request->cpus_per_gpu, asked->cpus_per_gres);
    request->memory_per_gpu = MAX(request->memory_per_gpu, asked->mem_per_gres);
  }
}

static void read_size(const job_record_t* job, uint32_t nodes, fairwarp_request* request) {
  const job_details_t* const details = job->details;
  const uint32_t cpus_per_task = MAX(given16(details->cpus_per_task), 1);
  // The CPUs that go with GPUs are in the total, but are no tasks.
  const uint32_t cpus = request->cpus_per_gpu > 0 ? 0 : given32(details->min_cpus);
  request->cpus_per_task = cpus_per_task;
  request->tasks = MAX(MAX(given32(details->num_tasks), cpus / cpus_per_task), nodes);
  request->tasks_per_node = given16(details->ntasks_per_node);
  request->counts_tasks = (job->bit_flags & JOB_NTASKS_SET) != 0;
  request->names_cpus_per_task = (job->bit_flags & JOB_CPUS_SET) != 0;
  request->min_cpus_per_node = given32(details->pn_min_cpus);

  const bool wants_fewest = job->bit_flags & (USE_MIN_NODES | JOB_IMPLICIT_MAX_NODES) ||
                            (job->limit_set.tres && job->limit_set.tres[TRES_ARRAY_NODE] != 0);
  const uint32_t most = given32(details->max_nodes);
  request->max_nodes =
      most == 0 || (most > nodes && wants_fewest) ? FAIRWARP_UNLIMITED : MAX(most, nodes);
  if (!details->mc_ptr) return;
  const uint16_t per_core = details->mc_ptr->ntasks_per_core;
  request->tasks_per_core = given16(per_core) > 0 ? per_core : FAIRWARP_UNLIMITED;
  request->threads_per_core = given16(details->mc_ptr->threads_per_core);
}

/// Without a request of its own, the job's memory is the default of whichever partition it was last
/// tried in.
static void read_memory(const job_record_t* job, fairwarp_request* request) {
  const uint64_t mib = job->details->pn_min_memory;
  if (!(job->bit_flags & JOB_MEM_SET) || mib == NO_VAL64 || request->memory_per_gpu > 0) return;
  if ((mib & ~MEM_PER_CPU) == 0) {
    request->memory_per_node = FAIRWARP_ALL_MEMORY;
  } else if (mib & MEM_PER_CPU) {
    request->memory_per_cpu = mib & ~MEM_PER_CPU;
  } else {
    request->memory_per_node = mib;
  }
}

/// The library is told of no groups, so a partition whose AllowGroups bars the job is left out.
static void read_partitions(controller_copy* copy, const job_record_t* job, fairwarp_job* record) {
  const size_t most = job->part_ptr_list ? (size_t)list_count(job->part_ptr_list) : 1;
  uint32_t* const positions = ARENA_ARRAY(&copy->memory, uint32_t, 2 * most);
  uint32_t* const priorities = positions + most;
  record->partitions = positions;
  if (!job->part_ptr_list) {
    *positions = position_of(copy, job->part_ptr);
    record->partition_count =
        *positions < copy->partitions.count &&
        (!job->part_ptr->allow_groups || validate_group(job->part_ptr, job->user_id));
    return;
  }
  const uint32_t* own = priorities_of(job);
  FOR_EACH(part_record_t, partition, job->part_ptr_list) {
    const uint32_t priority = own ? *own++ : job->priority;
    if (partition->allow_groups && !validate_group(partition, job->user_id)) continue;
    priorities[record->partition_count] = MAX(priority, 1);
    positions[record->partition_count++] = position_of(copy, partition);
  }
  record->priorities = priorities;
}

/// A job without a limit is planned with that of its partition.
static uint32_t time_limit_of(controller_copy* copy, const job_record_t* job,
                              const fairwarp_job* record) {
  if (job->time_limit != NO_VAL) return MAX(job->time_limit, 1);
  const uint32_t limit = copy->partitions.items[record->partitions[0]]->max_time;
  for (size_t i = 1; i < record->partition_count; ++i) {
    if (copy->partitions.items[record->partitions[i]]->max_time == limit) continue;
    obstruct(&copy->obstacle, "no time limit, in partitions whose MaxTime differs", job->job_id);
  }
  return MAX(limit, 1);
}

/// Returns whether the job has a partition to be planned in.
static bool copy_waiting(controller_copy* copy, const job_record_t* job) {
  arena* const memory = &copy->memory;
  const job_details_t* const details = job->details;
  const char* const option = unmodelled_option(job);
  if (option) obstruct(&copy->obstacle, option, job->job_id);

  fairwarp_request request = {0};
  fairwarp_job record = job_record_of(copy, job, &request);
  read_partitions(copy, job, &record);
  if (record.partition_count == 0) return false;
  record.submit = details->submit_time;
  record.accrue = details->begin_time;
  record.nodes = MAX(details->min_nodes, 1);
  record.time_limit_minutes = time_limit_of(copy, job, &record);
  if (job->array_recs && job->array_recs->task_id_bitmap)
    record.task_count = job->array_recs->task_cnt;

  read_devices(copy, job, &request);
  read_size(job, record.nodes, &request);
  read_memory(job, &request);
  request.features = arena_text(memory, details->features);
  request.reservation = job->resv_name ? job->resv_id : 0;
  request.time_min_minutes = MIN(given32(job->time_min), record.time_limit_minutes);
  request.is_exclusive = has_whole_node_mode(details->whole_node, WHOLE_NODE_REQUIRED);
  request.is_contiguous = details->contiguous == 1;
  request.is_spread = (job->bit_flags & SPREAD_JOB) != 0;
  request.required = ranges_of(memory, details->req_node_bitmap, &request.required_count);
  request.excluded = ranges_of(memory, details->exc_node_bitmap, &request.excluded_count);
  record.request = memcpy(arena_take(memory, sizeof request), &request, sizeof request);

  *APPEND(memory, copy->waiting) = record;
  *APPEND(memory, copy->notes) =
      (waiting_note){.time_limit = job->time_limit,
                     .reason = job->state_reason,
                     .has_estimate = job->start_time != 0 || job->sched_nodes};
  return true;
}

void copy_jobs(controller_copy* copy) {
  const job_array jobs = all_jobs(&copy->memory);
  job_array running = {0};
  RESERVE(&copy->memory, copy->waiting, jobs.count);
  RESERVE(&copy->memory, copy->notes, jobs.count);
  for (size_t i = 0; i < jobs.count && copy->obstacle.cause[0] == '\0'; ++i) {
    prefetch_bytes(job_ahead(&jobs, i + kJobsAhead + kJobsAhead), sizeof(job_record_t));
    const job_record_t* const soon = job_ahead(&jobs, i + kJobsAhead);
    prefetch_bytes(soon->details, sizeof *soon->details);
    prefetch_bytes(soon->limit_set.tres, 1);
    prefetch_bytes(soon->assoc_ptr, sizeof *soon->assoc_ptr);
    const slurmdb_assoc_rec_t* const next_owner = job_ahead(&jobs, i + kJobsAhead / 2)->assoc_ptr;
    if (next_owner) prefetch_bytes(next_owner->usage, sizeof *next_owner->usage);
    const slurmdb_assoc_rec_t* const owner = job_ahead(&jobs, i + 1)->assoc_ptr;
    if (owner) prefetch_bytes(owner->usage->valid_qos, 1);

    job_record_t* const job = jobs.items[i];
    if (IS_JOB_SUSPENDED(job)) obstruct(&copy->obstacle, "a suspended job", job->job_id);
    if (IS_JOB_RUNNING(job)) {
      // Its limits must be known before any running job is copied.
      copy_association_of(copy, job);
      *APPEND(&copy->memory, running) = job;
    }
    if (!IS_JOB_PENDING(job) || (may_be_scheduled(job, copy->now) && copy_waiting(copy, job)))
      continue;
    if (job->start_time != 0 || job->sched_nodes)
      *APPEND(&copy->memory, copy->outdated) = job->job_id;
  }
  for (size_t i = 0; i < running.count; ++i) copy_running(copy, running.items[i]);
}
