#include "plugins/slurm/sched/plan.h"

#include <stdlib.h>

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

static void plan_head(controller_copy* copy, plan* made) {
  const fairwarp_options options = {
      .backend = FAIRWARP_CPU, .notice = note_unmodelled, .context = &copy->obstacle};
  made->engine = open_engine(&copy->memory, &copy->setup, options);
  if (copy->obstacle.cause[0] != '\0') return;
  if (made->engine && put_copy(copy, made) && read_starts(copy, made) && read_reasons(copy, made))
    return;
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

void free_plan(plan* made) {
  for (size_t i = 0; i < made->jobs.count; ++i) xfree(made->jobs.items[i].node_names);
  fairwarp_destroy(made->engine);
}
