// Fair Tree on the library's kernels. Each pass makes its engine afresh, since Slurm tells a plugin
// of no change to the tree.

#include <math.h>

#include "plugins/slurm/priority/parts.h"

typedef ARRAY_OF(slurmdb_assoc_rec_t*) association_array;

void set_usage_figures(slurmdb_assoc_rec_t* association) {
  slurmdb_assoc_usage_t* const usage = association->usage;
  const long double of_all = assoc_mgr_root_assoc ? assoc_mgr_root_assoc->usage->usage_raw : 0;
  const long double of_parent = usage->fs_assoc_ptr ? usage->fs_assoc_ptr->usage->usage_raw : 0;
  usage->usage_norm = of_all > 0 ? MIN(usage->usage_raw / of_all, 1) : 0;
  usage->usage_efctv = of_parent > 0 ? usage->usage_raw / of_parent : 0;
}

static long double level_fairshare(const slurmdb_assoc_rec_t* association) {
  if (association->shares_raw == SLURMDB_FS_USE_PARENT)
    return association->user ? INFINITY : (long double)NO_VAL;
  const slurmdb_assoc_usage_t* const usage = association->usage;
  if (usage->shares_norm == 0) return 0;
  // An x87 division that gives infinity takes hundreds of cycles, and most users have no usage.
  return usage->usage_efctv == 0 ? INFINITY : usage->shares_norm / usage->usage_efctv;
}

static uint64_t id_in_engine(const slurmdb_assoc_rec_t* association) {
  return association == assoc_mgr_root_assoc ? FAIRWARP_ROOT : association->id;
}

bool rank_fair_tree(bool may_use_gpu) {
  if (!assoc_mgr_root_assoc) return true;
  arena memory = {0};
  const size_t most = (size_t)list_count(assoc_mgr_assoc_list);
  association_array all = {0};
  ARRAY_OF(fairwarp_association) records = {0};
  RESERVE(&memory, all, most);
  RESERVE(&memory, records, most);
  // Slurm lists under an account those that share out its shares, in the order that decides ties.
  *APPEND(&memory, all) = assoc_mgr_root_assoc;
  for (size_t i = 0; i < all.count; ++i) {
    const slurmdb_assoc_rec_t* const parent = all.items[i];
    FOR_EACH(slurmdb_assoc_rec_t, child, parent->usage->children_list) {
      *APPEND(&memory, records) =
          (fairwarp_association){.size = sizeof(fairwarp_association),
                                 .id = child->id,
                                 .parent = id_in_engine(parent),
                                 .is_user = child->user != NULL,
                                 .shares = MIN(child->shares_raw, FAIRWARP_PARENT_SHARES),
                                 .order = (uint32_t)all.count};
      *APPEND(&memory, all) = child;
    }
  }
  fairwarp_usage* const rows = ARENA_ARRAY(&memory, fairwarp_usage, all.count);
  for (size_t i = 0; i < all.count; ++i) {
    // Usage that is too small for a double must stay behind none at all.
    const long double usage = all.items[i]->usage->usage_raw;
    rows[i] = (fairwarp_usage){sizeof *rows, id_in_engine(all.items[i]),
                               usage > 0 ? (double)MAX(usage, 0x1p-900L) : 0, 0};
  }

  engine_setup setup = {0};
  add_text(&memory, &setup.settings, "AccountingStorageEnforce=none");
  fairwarp_engine* const engine = open_engine(
      &memory, &setup, (fairwarp_options){.backend = may_use_gpu ? FAIRWARP_AUTO : FAIRWARP_CPU});
  const bool is_ranked =
      engine && fairwarp_put_associations(engine, records.items, records.count) == FAIRWARP_OK &&
      fairwarp_set_usage(engine, rows, all.count) == FAIRWARP_OK &&
      fairwarp_get_usage(engine, rows, all.count) == FAIRWARP_OK;
  fairwarp_destroy(engine);
  assoc_mgr_root_assoc->usage->level_fs = (long double)NO_VAL;
  for (size_t i = 1; i < all.count; ++i) {
    slurmdb_assoc_rec_t* const association = all.items[i];
    set_usage_figures(association);
    association->usage->level_fs = level_fairshare(association);
    if (is_ranked && association->user) association->usage->fs_factor = rows[i].fairshare;
  }
  arena_free(&memory);
  return is_ranked;
}
