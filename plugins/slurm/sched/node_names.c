// The library's ranges of nodes as Slurm's bitmaps and names.

#include "plugins/slurm/sched/plan.h"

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
