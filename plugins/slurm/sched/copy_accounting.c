// QOS and associations, with their limits. Slurm gives every job its priority, so shares and usage
// are not needed, and neither are the associations that have no job.

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "plugins/slurm/sched/copy.h"

/// A limit, and where a record of Slurm's has it. A list of these ends with one that has no name.
typedef struct {
  const char* name;
  size_t offset;
  /// If the field points to an amount for each TRES, where the text is that they were read from.
  /// It is 0 for a field that is one count.
  size_t text_offset;
} limit_field;

#define COUNT(kind, field) offsetof(slurmdb_##kind##_rec_t, field), 0
#define AMOUNTS(kind, field) \
  offsetof(slurmdb_##kind##_rec_t, field##_ctld), offsetof(slurmdb_##kind##_rec_t, field)

static const limit_field qos_limits[] = {{"GrpJobs", COUNT(qos, grp_jobs)},
                                         {"GrpWall", COUNT(qos, grp_wall)},
                                         {"MaxJobsPA", COUNT(qos, max_jobs_pa)},
                                         {"MaxJobsPU", COUNT(qos, max_jobs_pu)},
                                         {"MaxWall", COUNT(qos, max_wall_pj)},
                                         {"MinPrioThreshold", COUNT(qos, min_prio_thresh)},
                                         {"GrpTRES", AMOUNTS(qos, grp_tres)},
                                         {"GrpTRESMins", AMOUNTS(qos, grp_tres_mins)},
                                         {"GrpTRESRunMins", AMOUNTS(qos, grp_tres_run_mins)},
                                         {"MaxTRES", AMOUNTS(qos, max_tres_pj)},
                                         {"MaxTRESMins", AMOUNTS(qos, max_tres_mins_pj)},
                                         {"MaxTRESPA", AMOUNTS(qos, max_tres_pa)},
                                         {"MaxTRESPerNode", AMOUNTS(qos, max_tres_pn)},
                                         {"MaxTRESPU", AMOUNTS(qos, max_tres_pu)},
                                         {"MinTRES", AMOUNTS(qos, min_tres_pj)},
#if SINCE(24, 11)
                                         {"MaxTRESRunMinsPA", AMOUNTS(qos, max_tres_run_mins_pa)},
                                         {"MaxTRESRunMinsPU", AMOUNTS(qos, max_tres_run_mins_pu)},
#endif
                                         {0}};

static const limit_field association_limits[] = {
    {"GrpJobs", COUNT(assoc, grp_jobs)},
    {"GrpWall", COUNT(assoc, grp_wall)},
    {"MaxJobs", COUNT(assoc, max_jobs)},
    {"MaxWall", COUNT(assoc, max_wall_pj)},
    {"MinPrioThreshold", COUNT(assoc, min_prio_thresh)},
    {"GrpTRES", AMOUNTS(assoc, grp_tres)},
    {"GrpTRESMins", AMOUNTS(assoc, grp_tres_mins)},
    {"GrpTRESRunMins", AMOUNTS(assoc, grp_tres_run_mins)},
    {"MaxTRES", offsetof(slurmdb_assoc_rec_t, max_tres_ctld),
     offsetof(slurmdb_assoc_rec_t, max_tres_pj)},
    {"MaxTRESMins", offsetof(slurmdb_assoc_rec_t, max_tres_mins_ctld),
     offsetof(slurmdb_assoc_rec_t, max_tres_mins_pj)},
    {"MaxTRESPerNode", AMOUNTS(assoc, max_tres_pn)},
    {0}};

/// As sacctmgr takes it, or NULL if the record has no such limit. The caller frees it.
static char* limit_text(controller_copy* copy, const void* record, const limit_field* field) {
  const void* const place = (const char*)record + field->offset;
  if (field->text_offset == 0) {
    const uint32_t count = *(const uint32_t*)place;
    return count >= NO_VAL ? NULL : xstrdup_printf("%s=%u", field->name, count);
  }
  // Most records have no such limit, and their amounts are not in the cache.
  if (!*(const char* const*)((const char*)record + field->text_offset)) return NULL;
  const uint64_t* const amounts = *(const uint64_t* const*)place;
  char* text = NULL;
  for (uint32_t i = 0; amounts && i < g_tres_count; ++i) {
    if (amounts[i] >= NO_VAL64) continue;
    xstrfmtcat(text, "%s%c%s=%" PRIu64, text ? "" : field->name, text ? ',' : '=',
               assoc_mgr_tres_name_array[i], amounts[i]);
    copy->limits_memory |= i == TRES_ARRAY_MEM || i == TRES_ARRAY_BILLING;
  }
  return text;
}

static void copy_limit_usage(controller_copy* copy, fairwarp_limit_usage owner, double wall_seconds,
                             const long double* tres_seconds) {
  const long double most = 0x1p40L;
  uint64_t* const minutes = new_amounts(copy);
  for (uint32_t i = 0; i < g_tres_count; ++i)
    minutes[i] = (uint64_t)MIN(tres_seconds[i] / 60, most);
  owner.size = sizeof owner;
  owner.wall_minutes = (uint64_t)(wall_seconds / 60);
  owner.tres_minutes = minutes;
  *APPEND(&copy->memory, copy->limit_usage) = owner;
}

static void copy_qos_rules(controller_copy* copy, const slurmdb_qos_rec_t* qos) {
  static const flag_name flags[] = {{QOS_FLAG_NO_DECAY, "NoDecay"},
                                    {QOS_FLAG_NO_RESERVE, "NoReserve"},
                                    {QOS_FLAG_OVER_PART_QOS, "OverPartQOS"},
                                    {QOS_FLAG_PART_MAX_NODE, "PartitionMaxNodes"},
                                    {QOS_FLAG_PART_MIN_NODE, "PartitionMinNodes"},
                                    {QOS_FLAG_PART_TIME_LIMIT, "PartitionTimeLimit"},
                                    {QOS_FLAG_REQ_RESV, "RequiresReservation"},
                                    {QOS_FLAG_USAGE_FACTOR_SAFE, "UsageFactorSafe"},
                                    {0}};
  arena* const memory = &copy->memory;
  text_list* const settings = &copy->setup.settings;
  const char* const name = qos->name;
  if (qos->flags & QOS_FLAG_ENFORCE_USAGE_THRES)
    obstruct(&copy->obstacle, "a QOS's UsageThreshold", 0);
  if (qos->limit_factor > 0 && qos->limit_factor < NO_VAL && qos->limit_factor != 1)
    obstruct(&copy->obstacle, "a QOS's LimitFactor", 0);

  add_text(memory, settings, "qos.%s.Flags=%s", name, flag_names(memory, qos->flags, flags));
  add_text(memory, settings, "qos.%s.Priority=%u", name, qos->priority);
  if (qos->usage_factor >= 0)
    add_text(memory, settings, "qos.%s.UsageFactor=%.17g", name, qos->usage_factor);
  if (qos->grace_time < NO_VAL)
    add_text(memory, settings, "qos.%s.GraceTime=%u", name, qos->grace_time);
  if (qos->preempt_mode != 0 && qos->preempt_mode != NO_VAL16)
    add_text(memory, settings, "qos.%s.PreemptMode=%s", name,
             preempt_mode_text(memory, qos->preempt_mode));
  if (qos->preempt_exempt_time < NO_VAL) {
    add_text(memory, settings, "qos.%s.PreemptExemptTime=%s", name,
             duration_text(memory, qos->preempt_exempt_time));
  }
  bitstr_t* const preempted = qos->preempt_bitstr;
  for (uint32_t id = 0; preempted && id < MIN(bit_size(preempted), g_qos_count); ++id) {
    if (!bit_test(preempted, id) || copy->qos_positions[id] == 0) continue;
    add_text(memory, settings, "qos.%s.Preempt+=%s", name,
             copy->setup.qos.items[copy->qos_positions[id]]);
  }
  for (const limit_field* field = qos_limits; field->name; ++field) {
    char* limit = limit_text(copy, qos, field);
    if (limit) add_text(memory, settings, "qos.%s.%s", name, limit);
    xfree(limit);
  }
  copy_limit_usage(copy, (fairwarp_limit_usage){.id = copy->qos_positions[qos->id], .is_qos = 1},
                   qos->usage->grp_used_wall, qos->usage->usage_tres_raw);
}

void copy_qos(controller_copy* copy) {
  copy->qos_positions = ARENA_ARRAY(&copy->memory, uint32_t, g_qos_count);
  add_text(&copy->memory, &copy->setup.qos, "(none)");
  FOR_EACH(const slurmdb_qos_rec_t, qos, assoc_mgr_qos_list) {
    if (qos->id >= g_qos_count) return obstruct(&copy->obstacle, "a QOS that is being added", 0);
    copy->qos_positions[qos->id] = (uint32_t)copy->setup.qos.count;
    add_text(&copy->memory, &copy->setup.qos, "%s", qos->name);
  }
  FOR_EACH(const slurmdb_qos_rec_t, qos, assoc_mgr_qos_list) copy_qos_rules(copy, qos);
}

/// The library's root can have no limits, so Slurm's is an account below it.
// NOLINTNEXTLINE(misc-no-recursion): the depth is that of the tree.
static void copy_association(controller_copy* copy, const slurmdb_assoc_rec_t* association,
                             uint32_t user) {
  const bitoff_t id = association->id;
  if (!copy->copied_associations) copy->copied_associations = bit_alloc(id + 1);
  if (id >= bit_size(copy->copied_associations)) bit_realloc(copy->copied_associations, 2 * id);
  if (bit_test(copy->copied_associations, id)) return;
  bit_set(copy->copied_associations, id);
  const slurmdb_assoc_rec_t* const parent = association->usage->parent_assoc_ptr;
  if (parent) copy_association(copy, parent, 0);

  char* limits = NULL;
  for (const limit_field* field = association_limits; field->name; ++field) {
    char* limit = limit_text(copy, association, field);
    if (limit) xstrfmtcat(limits, "%s%s", limits ? " " : "", limit);
    xfree(limit);
  }
  *APPEND(&copy->memory, copy->associations) =
      (fairwarp_association){.size = sizeof(fairwarp_association),
                             .id = association->id,
                             .parent = parent ? parent->id : FAIRWARP_ROOT,
                             .user = user,
                             .is_user = association->user != NULL,
                             .limits = arena_text(&copy->memory, limits)};
  if (!association->user) *APPEND(&copy->memory, copy->accounts) = association;
  if (limits) {
    copy_limit_usage(copy, (fairwarp_limit_usage){.id = association->id},
                     association->usage->grp_used_wall, association->usage->usage_tres_raw);
  }
  xfree(limits);
}

uint64_t copy_association_of(controller_copy* copy, const job_record_t* job) {
  if (job->assoc_ptr && job->assoc_ptr->user) {
    copy_association(copy, job->assoc_ptr, job->user_id);
    return job->assoc_ptr->id;
  }
  // Without an association of its own, a job gets one for its user. To put one twice does no harm.
  const uint64_t id = (1ULL << 32) + job->user_id;
  const size_t count = copy->associations.count;
  if (count > 0 && copy->associations.items[count - 1].id == id) return id;
  if (job->assoc_ptr) copy_association(copy, job->assoc_ptr, 0);
  *APPEND(&copy->memory, copy->associations) =
      (fairwarp_association){.size = sizeof(fairwarp_association),
                             .id = id,
                             .parent = job->assoc_ptr ? job->assoc_ptr->id : FAIRWARP_ROOT,
                             .user = job->user_id,
                             .is_user = 1};
  return id;
}

bool has_valid_qos(const job_record_t* job) {
  const bool is_enforced = slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_QOS;
  if (!is_enforced || !job->qos_ptr || !job->assoc_ptr || job->limit_set.qos) return true;
  bitstr_t* const valid = job->assoc_ptr->usage->valid_qos;
  return valid && job->qos_ptr->id < bit_size(valid) && bit_test(valid, job->qos_ptr->id);
}
