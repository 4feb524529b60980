#include "plugins/slurm/sched/plan.h"

#include <stdlib.h>
#include <string.h>

static void note_unmodelled(void* found, const char* line) {
  obstruct(found, line, 0);
}

static bool put_copy(controller_copy* copy, const plan* made) {
  fairwarp_engine* const engine = made->engine;
  fairwarp_job* const waiting = ARENA_ARRAY(&copy->memory, fairwarp_job, made->head.count);
  for (size_t i = 0; i < made->head.count; ++i)
    waiting[i] = copy->waiting.items[made->head.items[i]];
  return fairwarp_put_nodes(engine, copy->nodes.items, copy->nodes.count) == FAIRWARP_OK &&
         fairwarp_set_switches(engine, copy->switches.items, copy->switches.count) == FAIRWARP_OK &&
         fairwarp_set_licenses(engine, copy->licenses) == FAIRWARP_OK &&
         fairwarp_put_reservations(engine, copy->reservations.items, copy->reservations.count) ==
             FAIRWARP_OK &&
         fairwarp_put_associations(engine, copy->associations.items, copy->associations.count) ==
             FAIRWARP_OK &&
         fairwarp_set_limit_usage(engine, copy->limit_usage.items, copy->limit_usage.count) ==
             FAIRWARP_OK &&
         fairwarp_put_jobs(engine, copy->running.items, copy->running.count) == FAIRWARP_OK &&
         fairwarp_put_jobs(engine, waiting, made->head.count) == FAIRWARP_OK;
}

static int by_job_id(const void* one, const void* other) {
  const uint64_t first = (*(const planned_job* const*)one)->start.job;
  const uint64_t second = (*(const planned_job* const*)other)->start.job;
  return (first > second) - (first < second);
}

/// Points each planned job at its records in the copy.
static void find_records(controller_copy* copy, plan* made) {
  const size_t count = made->jobs.count;
  planned_job** const sorted = ARENA_ARRAY(&copy->memory, planned_job*, count);
  for (size_t i = 0; i < count; ++i) sorted[i] = &made->jobs.items[i];
  qsort((void*)sorted, count, sizeof *sorted, by_job_id);
  planned_job wanted;
  const planned_job* const key = &wanted;
  for (size_t place = 0; place < made->head.count; ++place) {
    const size_t i = made->head.items[place];
    wanted.start.job = copy->waiting.items[i].id;
    planned_job** const found =
        (planned_job**)bsearch((const void*)&key, (void*)sorted, count, sizeof *sorted, by_job_id);
    if (!found) continue;
    (*found)->job = &copy->waiting.items[i];
    (*found)->note = &copy->notes.items[i];
  }
}

static bool read_starts(controller_copy* copy, plan* made) {
  arena* const memory = &copy->memory;
  size_t entries = 0;
  for (size_t i = 0; i < made->head.count; ++i)
    entries += copy->waiting.items[made->head.items[i]].partition_count;
  made->entries = entries + copy->waiting.count - made->head.count;
  fairwarp_start* const starts = ARENA_ARRAY(memory, fairwarp_start, entries + 1);
  starts->size = sizeof *starts;
  size_t count = 0;
  if (fairwarp_plan(made->engine, copy->now, entries, starts, &count) != FAIRWARP_OK) return false;
  RESERVE(memory, made->jobs, count);
  for (size_t i = 0; i < count; ++i) {
    APPEND(memory, made->jobs)->start = starts[i];
    made->uncounted += starts[i].is_now;
  }
  find_records(copy, made);

  RESERVE(memory, made->victims, copy->running.count + 1);
  made->victims.items->size = sizeof *made->victims.items;
  made->cycle.size = sizeof made->cycle;
  return fairwarp_get_victims(made->engine, copy->running.count, made->victims.items,
                              &made->victims.count) == FAIRWARP_OK &&
         fairwarp_get_cycle(made->engine, &made->cycle) == FAIRWARP_OK;
}

static bool is_limit(const char* reason) {
  return xstrncmp(reason, "Assoc", strlen("Assoc")) == 0 ||
         xstrncmp(reason, "QOS", strlen("QOS")) == 0 || xstrncmp(reason, "Max", strlen("Max")) == 0;
}

/// Slurm's backfill gives a job the Reason of a limit or of licences. The others are its main
/// scheduler's to give.
static bool is_given_by_backfill(const char* reason) {
  return is_limit(reason) || xstrcmp(reason, "Licenses") == 0;
}

/// A partition's state is no matter of judgement, and Slurm's Reason may lag behind it.
static bool is_lasting_bar(const char* reason) {
  return is_listed("BadConstraints,PartitionConfig,PartitionNodeLimit,PartitionTimeLimit", reason);
}

static bool read_reasons(controller_copy* copy, plan* made) {
  const size_t count = made->head.count;
  fairwarp_reason* const rows = ARENA_ARRAY(&copy->memory, fairwarp_reason, count);
  for (size_t i = 0; i < count; ++i)
    rows[i] = (fairwarp_reason){sizeof *rows, copy->waiting.items[made->head.items[i]].id, NULL};
  if (fairwarp_get_reasons(made->engine, rows, count) != FAIRWARP_OK) return false;

  // The library has one address for each text, and neighbours mostly share it.
  const char* text = NULL;
  uint32_t ours = NO_VAL;
  bool holds_back = false;
  bool waits_its_turn = false;
  for (size_t i = 0; i < count; ++i) {
    if (rows[i].reason != text) {
      text = rows[i].reason;
      ours = is_given_by_backfill(text) ? job_state_reason_num((char*)text) : NO_VAL;
      holds_back = ours != NO_VAL || is_lasting_bar(text);
      waits_its_turn = xstrcmp(text, "Priority") == 0 || xstrcmp(text, "Resources") == 0;
    }
    const uint32_t job = (uint32_t)rows[i].job;
    waiting_note* const note = &copy->notes.items[made->head.items[i]];
    const uint32_t theirs = note->reason;
    note->is_held_back = holds_back;
    made->uncounted += !waits_its_turn;
    if (holds_back && theirs == WAIT_RESOURCES && made->disputed == 0) {
      // Its Reason stays, so that the next cycle can tell whether the dispute does.
      made->disputed = job;
    } else if (ours != NO_VAL && ours != theirs) {
      *APPEND(&copy->memory, made->reasons) = (new_reason){job, theirs, ours};
    }
  }
  return true;
}

/// A job that has nodes in the plan is no longer held by the limit that its Reason names.
static void clear_old_reasons(controller_copy* copy, plan* made) {
  for (size_t i = 0; i < made->jobs.count; ++i) {
    const planned_job* const planned = &made->jobs.items[i];
    const uint32_t theirs = planned->note->reason;
    if (planned->start.range_count == 0 || planned->note->is_held_back ||
        !is_limit(job_state_reason_string(theirs)))
      continue;
    *APPEND(&copy->memory, made->reasons) =
        (new_reason){(uint32_t)planned->start.job, theirs, WAIT_NO_REASON};
  }
}

static void plan_head(controller_copy* copy, plan* made) {
  const fairwarp_options options = {
      .backend = FAIRWARP_CPU, .notice = note_unmodelled, .context = &copy->obstacle};
  made->engine = open_engine(&copy->memory, &copy->setup, options);
  if (copy->obstacle.cause[0] != '\0') return;
  if (made->engine && put_copy(copy, made) && read_starts(copy, made) && read_reasons(copy, made))
    return clear_old_reasons(copy, made);
  char* cause = xstrdup_printf("an error in the engine: %s", fairwarp_error());
  obstruct(&copy->obstacle, cause, 0);
  xfree(cause);
}

void make_plan(controller_copy* copy, plan* made) {
  const size_t sure = choose_head(copy, copy->most_tests, made);
  plan_head(copy, made);
  const bool has_stayed_in_head =
      made->cycle.end != FAIRWARP_END_OF_QUEUE && made->cycle.depth + made->uncounted < sure;
  if (sure == SIZE_MAX || has_stayed_in_head || copy->obstacle.cause[0] != '\0') return;
  free_plan(made);
  *made = (plan){0};
  choose_head(copy, SIZE_MAX, made);
  plan_head(copy, made);
}

bitstr_t* bitmap_of(const fairwarp_range* ranges, size_t count) {
  bitstr_t* const nodes = bit_alloc(node_record_count);
  for (size_t i = 0; i < count; ++i)
    bit_nset(nodes, (bitoff_t)ranges[i].first, (bitoff_t)ranges[i].last);
  return nodes;
}

static uint32_t cpus_on(const fairwarp_range* ranges, size_t count) {
  uint32_t cpus = 0;
  for (size_t i = 0; i < count; ++i) {
    for (uint64_t node = ranges[i].first; node <= ranges[i].last; ++node)
      cpus += node_record_table_ptr[node] ? node_record_table_ptr[node]->cpus_efctv : 0;
  }
  return cpus;
}

void name_nodes(const controller_copy* copy, plan* made) {
  const slurmctld_lock_t locks = {.node = READ_LOCK};
  lock_slurmctld(locks);
  for (size_t i = 0; i < made->jobs.count && node_record_count == copy->node_indices; ++i) {
    planned_job* const each = &made->jobs.items[i];
    if (each->start.shown_range_count == 0) continue;
    bitstr_t* nodes = bitmap_of(each->start.shown_ranges, each->start.shown_range_count);
    each->node_names = bitmap2node_name(nodes);
    FREE_NULL_BITMAP(nodes);
    if (each->job->request->is_exclusive)
      each->whole_cpus = cpus_on(each->start.shown_ranges, each->start.shown_range_count);
  }
  unlock_slurmctld(locks);
}

void free_plan(plan* made) {
  for (size_t i = 0; i < made->jobs.count; ++i) xfree(made->jobs.items[i].node_names);
  fairwarp_destroy(made->engine);
}
