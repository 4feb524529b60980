#include "plugins/slurm/sched/copy.h"

#include <stdio.h>
#include <string.h>

void obstruct(obstacle* found, const char* cause, uint32_t job) {
  if (found->cause[0] != '\0') return;
  snprintf(found->cause, sizeof found->cause, "%s", cause);
  found->job = job;
}

void copy_controller(controller_copy* copy) {
  const slurmctld_lock_t locks = {
      .conf = READ_LOCK, .job = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK, .fed = READ_LOCK};
  assoc_mgr_lock_t accounting_locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK};
  void (*const parts[])(controller_copy*) = {copy_settings, copy_machine, copy_qos, copy_jobs,
                                             copy_partition_rules};
  lock_slurmctld(locks);
  assoc_mgr_lock(&accounting_locks);
  copy->now = time(NULL);
  for (size_t i = 0; i < sizeof parts / sizeof *parts && copy->obstacle.cause[0] == '\0'; ++i)
    parts[i](copy);
  assoc_mgr_unlock(&accounting_locks);

  // Slurm takes its lock on licences before those on accounting.
  copy->licenses = new_amounts(copy);
  for (size_t i = 0; i < copy->setup.tres.count; ++i) {
    const char* const name = copy->setup.tres.items[i];
    if (xstrncmp(name, "license/", strlen("license/")) != 0) continue;
    copy->licenses[i] = get_total_license_cnt((char*)name + strlen("license/"));
  }
  unlock_slurmctld(locks);
  FREE_NULL_BITMAP(copy->copied_associations);
}

size_t tres_place(controller_copy* copy, const char* family, const char* name, const char* type) {
  char whole[256];
  snprintf(whole, sizeof whole, "%s/%s%s%s", family, name, type ? ":" : "", type ? type : "");
  text_list* const names = &copy->setup.tres;
  for (size_t i = 0; i < names->count; ++i) {
    if (xstrcasecmp(names->items[i], whole) == 0) return i;
  }
  if (names->count == copy->tres_room) {
    obstruct(&copy->obstacle, "too many licences and GRES that AccountingStorageTRES lacks", 0);
    return 0;
  }
  add_text(&copy->memory, names, "%s", whole);
  return names->count - 1;
}

uint64_t* new_amounts(controller_copy* copy) {
  return ARENA_ARRAY(&copy->memory, uint64_t, copy->tres_room);
}

const fairwarp_range* ranges_of(arena* memory, bitstr_t* nodes, size_t* count) {
  *count = 0;
  if (!nodes || bit_ffs(nodes) < 0) return NULL;
  fairwarp_range* const ranges = ARENA_ARRAY(memory, fairwarp_range, (size_t)bit_set_count(nodes));
  for (bitoff_t node = bit_ffs(nodes), last = bit_fls(nodes); node <= last; ++node) {
    if (!bit_test(nodes, node)) continue;
    if (*count == 0 || ranges[*count - 1].last + 1 != (uint64_t)node)
      ranges[(*count)++].first = node;
    ranges[*count - 1].last = node;
  }
  return ranges;
}
