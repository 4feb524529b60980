// Most of a cycle's time goes into telling the library of jobs, and bf_max_job_test keeps it from
// most of a long queue. Whatever the settings, jobs with one partition and QOS, and with or without
// a reservation, stand in the order of their priorities and then their submit times. So the head of
// the queue lies within the heads of these classes.

#include <stdlib.h>

#include "plugins/slurm/sched/plan.h"

/// The cuts are found in a sample, since any cut is right as long as the jobs before it are
/// counted.
enum { kJobsPerSample = 16, kMostClasses = 64, kKeptPerTest = 3 };

typedef struct {
  uint64_t class;
  uint32_t priority;
  int64_t submit;
} queue_place;

typedef struct {
  queue_place last;
  size_t kept;
} class_cut;

static queue_place place_of(const fairwarp_job* job) {
  const uint64_t class =
      (uint64_t)*job->partitions << 33 | (uint64_t)job->qos << 1 | (job->request->reservation != 0);
  return (queue_place){class, job->priorities ? *job->priorities : job->priority, job->submit};
}

static int by_place(const void* one, const void* other) {
  const queue_place* const a = one;
  const queue_place* const b = other;
  if (a->class != b->class) return a->class < b->class ? -1 : 1;
  if (a->priority != b->priority) return a->priority > b->priority ? -1 : 1;
  return (a->submit > b->submit) - (a->submit < b->submit);
}

/// Returns how many classes have more than about `wanted` jobs.
static size_t find_cuts(controller_copy* copy, size_t wanted, class_cut* cuts) {
  ARRAY_OF(queue_place) sample = {0};
  RESERVE(&copy->memory, sample, copy->waiting.count / kJobsPerSample + 1);
  for (size_t i = 0; i < copy->waiting.count; i += kJobsPerSample) {
    const fairwarp_job* const job = &copy->waiting.items[i];
    if (job->partition_count == 1) *APPEND(&copy->memory, sample) = place_of(job);
  }
  qsort(sample.items, sample.count, sizeof *sample.items, by_place);
  size_t count = 0;
  for (size_t i = 0, first = 0; i < sample.count && count < kMostClasses; ++i) {
    if (sample.items[i].class != sample.items[first].class) first = i;
    if (i - first == wanted / kJobsPerSample) cuts[count++] = (class_cut){sample.items[i], 0};
  }
  return count;
}

size_t choose_head(controller_copy* copy, size_t tests, plan* made) {
  class_cut cuts[kMostClasses];
  const size_t count =
      tests < copy->waiting.count ? find_cuts(copy, kKeptPerTest * tests, cuts) : 0;
  RESERVE(&copy->memory, made->head, copy->waiting.count);
  for (size_t i = 0; i < copy->waiting.count; ++i) {
    const fairwarp_job* const job = &copy->waiting.items[i];
    const queue_place place = place_of(job);
    bool is_kept = true;
    for (size_t j = 0; j < count && job->partition_count == 1; ++j) {
      if (cuts[j].last.class != place.class) continue;
      is_kept = by_place(&place, &cuts[j].last) <= 0;
      cuts[j].kept += is_kept;
    }
    if (is_kept) *APPEND(&copy->memory, made->head) = i;
  }
  size_t fewest = SIZE_MAX;
  for (size_t j = 0; j < count; ++j) fewest = MIN(fewest, cuts[j].kept);
  return fewest;
}
