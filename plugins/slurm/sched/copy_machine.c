// Nodes, switches and reservations.

#include <stdlib.h>

#include "plugins/slurm/sched/copy.h"

static const uint64_t* amounts_on(controller_copy* copy, const node_record_t* node) {
  uint64_t* const amounts = new_amounts(copy);
  amounts[TRES_ARRAY_MEM] = node->real_memory - MIN(node->mem_spec_limit, node->real_memory);
  FOR_EACH(const gres_state_t, gres, node->gres_list) {
    const gres_node_state_t* const there = gres->gres_data;
    if (there->gres_cnt_avail == 0) continue;
    // Every job takes a CPU, so this many never run out.
    const uint64_t times = there->no_consume ? node->cpus : 1;
    amounts[tres_place(copy, "gres", gres->gres_name, NULL)] = there->gres_cnt_avail * times;
    for (int i = 0; i < there->type_cnt; ++i) {
      amounts[tres_place(copy, "gres", gres->gres_name, there->type_name[i])] =
          there->type_cnt_avail[i] * times;
    }
  }
  return amounts;
}

static void copy_node(controller_copy* copy, const node_record_t* node) {
  uint32_t* const partitions = ARENA_ARRAY(&copy->memory, uint32_t, copy->partitions.count);
  size_t count = 0;
  for (uint32_t i = 0; i < copy->partitions.count; ++i) {
    bitstr_t* const members = copy->partitions.items[i]->node_bitmap;
    if (members && bit_test(members, node->index)) partitions[count++] = i;
  }
#if SINCE(24, 11)
  if (node->res_cores_per_gpu > 0) obstruct(&copy->obstacle, "RestrictedCoresPerGPU", 0);
#endif
  const uint32_t cpus = MAX(node->cpus_efctv, 1);
  const bool is_up =
      bit_test(avail_node_bitmap, node->index) || bit_test(rs_node_bitmap, node->index);
  *APPEND(&copy->memory, copy->nodes) =
      (fairwarp_node){.size = sizeof(fairwarp_node),
                      .id = node->index,
                      .cpus = cpus,
                      .is_down = !is_up,
                      .partitions = partitions,
                      .partition_count = count,
                      .tres = amounts_on(copy, node),
                      .features = arena_text(&copy->memory, node->features_act),
                      .weight = node->weight,
                      .cpus_per_core = MIN(node->tpc, cpus),
                      .cpus_per_socket = MIN(node->cpus / MAX(node->tot_sockets, 1U), cpus)};
}

/// Parents must come first, so the levels go from the top down.
static void copy_switches(controller_copy* copy, const topo_info_t* all, uint32_t count) {
  uint64_t* const parents = ARENA_ARRAY(&copy->memory, uint64_t, count);
  int top = 0;
  for (uint32_t i = 0; i < count; ++i) {
    parents[i] = FAIRWARP_UNLIMITED;
    top = MAX(top, all[i].level);
  }
  for (int level = top; level >= 0; --level) {
    for (uint32_t i = 0; i < count; ++i) {
      if (all[i].level != level) continue;
      fairwarp_switch* const added = APPEND(&copy->memory, copy->switches);
      *added = (fairwarp_switch){.size = sizeof *added, .parent = parents[i]};
      if (level == 0) {
        bitstr_t* nodes = NULL;
#if SINCE(24, 11)
        node_name2bitmap(all[i].nodes, true, &nodes, NULL);
#else
        node_name2bitmap(all[i].nodes, true, &nodes);
#endif
        added->ranges = ranges_of(&copy->memory, nodes, &added->range_count);
        FREE_NULL_BITMAP(nodes);
        continue;
      }
      const __auto_type children = hostlist_create(all[i].switches);
      for (uint32_t child = 0; child < count; ++child) {
        if (all[child].level >= level || hostlist_find(children, all[child].name) < 0) continue;
        if (parents[child] != FAIRWARP_UNLIMITED)
          obstruct(&copy->obstacle, "a switch with several parents", 0);
        parents[child] = copy->switches.count - 1;
      }
      hostlist_destroy(children);
    }
  }
  if (count > 0) add_text(&copy->memory, &copy->setup.settings, "TopologyPlugin=topology/tree");
}

static void copy_topology(controller_copy* copy) {
#if SINCE(24, 11)
  enum { kFlatTopology = 100 };
  const int plugin = topology_get_plugin_id();
  if (plugin == kFlatTopology) return;
  dynamic_plugin_data_t* answer = NULL;
#if SINCE(25, 5)
  if (plugin == TOPOLOGY_PLUGIN_TREE) topology_g_get(TOPO_DATA_TOPOLOGY_PTR, NULL, (void*)&answer);
#define topology_g_topology_free topology_g_topoinfo_free
#else
  if (plugin == TOPOLOGY_PLUGIN_TREE) topology_g_get(TOPO_DATA_TOPOLOGY_PTR, (void*)&answer);
#endif
  if (!answer) return obstruct(&copy->obstacle, "a topology that is no tree", 0);
  // No header declares what topology/tree answers with.
  const struct {
    uint32_t count;
    topo_info_t* switches;
  }* const tree = answer->data;
  copy_switches(copy, tree->switches, tree->count);
  topology_g_topology_free(answer);
#else
  if (xstrcmp(slurm_conf.topology_plugin, "topology/none") == 0) return;
  if (xstrcmp(slurm_conf.topology_plugin, "topology/tree") != 0)
    return obstruct(&copy->obstacle, "a topology that is no tree", 0);
  topo_info_t* const all = ARENA_ARRAY(&copy->memory, topo_info_t, (size_t)switch_record_cnt);
  for (int i = 0; i < switch_record_cnt; ++i) {
    const switch_record_t* const each = &switch_record_table[i];
    all[i] = (topo_info_t){.level = (uint16_t)each->level,
                           .name = each->name,
                           .nodes = each->nodes,
                           .switches = each->switches};
  }
  copy_switches(copy, all, (uint32_t)switch_record_cnt);
#endif
}

static int64_t period_of(uint64_t flags) {
  const int64_t hour = 3600;
  if (flags & RESERVE_FLAG_HOURLY) return hour;
  if (flags & RESERVE_FLAG_DAILY) return 24 * hour;
  return flags & RESERVE_FLAG_WEEKLY ? 24 * hour * 7 : 0;
}

static void copy_reservation(controller_copy* copy, const slurmctld_resv_t* reservation) {
  const uint64_t flags = reservation->flags;
  if (reservation->end_time <= MAX(copy->now, reservation->start_time) && period_of(flags) == 0)
    return;
  if (flags & (RESERVE_FLAG_MAGNETIC | RESERVE_FLAG_TIME_FLOAT | RESERVE_FLAG_WEEKDAY |
               RESERVE_FLAG_WEEKEND))
    obstruct(&copy->obstacle, "a reservation that is MAGNETIC, TIME_FLOAT, WEEKDAY or WEEKEND", 0);
  const bool has_whole_nodes =
      reservation->ctld_flags & RESV_CTLD_FULL_NODE || reservation->node_cnt == 0;
  if (!has_whole_nodes || reservation->licenses || reservation->burst_buffer ||
      reservation->max_start_delay > 0)
    obstruct(&copy->obstacle, "a reservation of cores, licences or buffers, or with MaxStartDelay",
             0);

  fairwarp_reservation* const added = APPEND(&copy->memory, copy->reservations);
  *added = (fairwarp_reservation){
      .size = sizeof *added,
      .id = reservation->resv_id,
      .start = reservation->start_time,
      .end = reservation->end_time,
      .period = period_of(flags),
      .is_flexible = (flags & RESERVE_FLAG_FLEX) != 0,
      .takes_any_nodes = (flags & RESERVE_FLAG_ANY_NODES) != 0,
      .is_maintenance = (flags & RESERVE_FLAG_MAINT) != 0,
      .may_overlap = (flags & RESERVE_FLAG_OVERLAP) != 0,
      .closes_partitions = (flags & (RESERVE_FLAG_ALL_NODES | RESERVE_FLAG_PART_NODES)) != 0};
  added->ranges = ranges_of(&copy->memory, reservation->node_bitmap, &added->range_count);
}

void copy_machine(controller_copy* copy) {
  FOR_EACH(const part_record_t, partition, part_list) {
    *APPEND(&copy->memory, copy->partitions) = partition;
    add_text(&copy->memory, &copy->setup.partitions, "%s", partition->name);
  }
  copy->node_indices = node_record_count;
  copy->busy_cpus = ARENA_ARRAY(&copy->memory, uint32_t, (size_t)node_record_count);
  RESERVE(&copy->memory, copy->nodes, (size_t)node_record_count);
  for (int i = 0; i < node_record_count; ++i) {
    const node_record_t* const node = node_record_table_ptr[i];
    if (node && node->name && !IS_NODE_FUTURE(node)) copy_node(copy, node);
  }
  copy_topology(copy);
  FOR_EACH(const slurmctld_resv_t, reservation, resv_list) copy_reservation(copy, reservation);
}
