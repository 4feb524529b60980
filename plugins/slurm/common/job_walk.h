// A walk over all of slurmctld's jobs. Their records are large and lie far apart, so most of its
// cost is waiting for memory, unless each is asked for well before its turn.

#ifndef FAIRWARP_PLUGINS_JOB_WALK_H
#define FAIRWARP_PLUGINS_JOB_WALK_H

#include "plugins/slurm/common/arena.h"
#include "plugins/slurm/common/release.h"

typedef ARRAY_OF(job_record_t*) job_array;

/// It needs a lock on jobs, for as long as they are used.
job_array all_jobs(arena* memory);

/// The job at this place, or else the last.
static inline const job_record_t* job_ahead(const job_array* jobs, size_t place) {
  return jobs->items[MIN(place, jobs->count - 1)];
}

/// So many places before its turn, what a job points to is asked for. Its record is asked for twice
/// as early.
enum { kJobsAhead = 6 };

static inline void prefetch_bytes(const void* first, size_t bytes) {
  enum { kCacheLineBytes = 64 };
  for (size_t i = 0; first && i < bytes; i += kCacheLineBytes)
    __builtin_prefetch((const char*)first + i);
}

#endif
