// The Reasons that a plan gives to waiting jobs, beside those that Slurm has given them.

#include <string.h>

#include "plugins/slurm/sched/plan.h"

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

bool read_reasons(controller_copy* copy, plan* made) {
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
  clear_old_reasons(copy, made);
  return true;
}
