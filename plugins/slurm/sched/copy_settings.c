// The settings of the cluster and of its partitions. The library names most of those that it does
// not model. These files name the ones that it has no way to be told of.

#include <inttypes.h>
#include <string.h>

#include "plugins/slurm/sched/copy.h"

/// Room for licences and GRES that are not tracked.
enum { kSpareTres = 64 };
enum { kUsualTests = 500 };

/// These items of SchedulerParameters bear on no plan: they pace Slurm's own cycles, or act when a
/// job is submitted.
static const char* const idle_parameters[] = {"allow_zero_lic",
                                              "bf_continue",
                                              "bf_hetjob_immediate",
                                              "bf_hetjob_prio",
                                              "bf_max_time",
                                              "bf_yield_interval",
                                              "bf_yield_rpc_cnt",
                                              "bf_yield_sleep",
                                              "build_queue_timeout",
                                              "defer_batch",
                                              "ignore_constraint_validation",
                                              "max_rpc_cnt",
                                              "max_sched_time",
                                              "requeue_delay",
                                              "sched_min_interval",
                                              "bf_interval",
                                              "sched_interval",
                                              NULL};

static bool is_idle_parameter(const char* item) {
  const size_t length = strcspn(item, "=");
  for (const char* const* name = idle_parameters; *name; ++name) {
    if (strlen(*name) == length && xstrncasecmp(*name, item, length) == 0) return true;
  }
  return false;
}

static bool is_in_use(const char* plugin) {
  return plugin && !xstrstr(plugin, "/none");
}

const char* preempt_mode_text(arena* memory, uint16_t mode) {
  static const flag_name names[] = {{PREEMPT_MODE_SUSPEND, "SUSPEND"},
                                    {PREEMPT_MODE_REQUEUE, "REQUEUE"},
                                    {PREEMPT_MODE_CANCEL, "CANCEL"},
                                    {PREEMPT_MODE_WITHIN, "WITHIN"},
                                    {PREEMPT_MODE_GANG, "GANG"},
#ifdef PREEMPT_MODE_PRIORITY
                                    {PREEMPT_MODE_PRIORITY, "PRIORITY"},
#endif
                                    {0}};
  const char* const text = flag_names(memory, mode, names);
  return *text ? text : "OFF";
}

/// `owner` is empty for the cluster, and otherwise ends in a full stop.
static void add_memory(controller_copy* copy, const char* owner, const char* kind, uint64_t mib) {
  if (mib == NO_VAL64 || mib == INFINITE64 || (mib & ~MEM_PER_CPU) == 0) return;
  add_text(&copy->memory, &copy->setup.settings, "%s%sMemPer%s=%" PRIu64, owner, kind,
           mib & MEM_PER_CPU ? "CPU" : "Node", (uint64_t)(mib & ~MEM_PER_CPU));
}

static void add_gpu_defaults(controller_copy* copy, const char* owner, slurm_list* defaults) {
  FOR_EACH(const job_defaults_t, each, defaults) {
    add_text(&copy->memory, &copy->setup.settings, "%sDef%sPerGPU=%" PRIu64, owner,
             each->type == JOB_DEF_CPU_PER_GPU ? "Cpu" : "Mem", each->value);
  }
}

static void add_if_given(controller_copy* copy, const char* owner, const char* key,
                         const char* value) {
  if (value && *value) add_text(&copy->memory, &copy->setup.settings, "%s%s=%s", owner, key, value);
}

void copy_settings(controller_copy* copy) {
  arena* const memory = &copy->memory;
  text_list* const settings = &copy->setup.settings;
  if (fed_mgr_fed_rec) obstruct(&copy->obstacle, "a federation", 0);
  if (slurm_conf.suspend_program) obstruct(&copy->obstacle, "SuspendProgram", 0);
  if (is_in_use(slurm_conf.node_features_plugins))
    obstruct(&copy->obstacle, "NodeFeaturesPlugins", 0);
  if (is_in_use(slurm_conf.mcs_plugin)) obstruct(&copy->obstacle, "MCSPlugin", 0);
  // Nothing else would test dependencies.
  if (is_listed(slurm_conf.sched_params, "sched_interval=-1"))
    obstruct(&copy->obstacle, "sched_interval=-1", 0);
  add_slurm_tres(memory, &copy->setup, g_tres_count);
  copy->tres_room = copy->setup.tres.count + kSpareTres;

  const uint16_t enforced = slurm_conf.accounting_storage_enforce;
  const char* const limits = enforced & ACCOUNTING_ENFORCE_LIMITS ? "limits" : "none";
  add_if_given(copy, "", "AccountingStorageEnforce",
               enforced & ACCOUNTING_ENFORCE_SAFE ? "safe" : limits);
  add_if_given(copy, "", "PriorityFlags",
               slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES ? "MAX_TRES" : NULL);
#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
  add_if_given(copy, "", "PriorityFlags",
               slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES ? "MAX_TRES_GRES" : NULL);
#endif
  add_if_given(copy, "", "SelectType", slurm_conf.select_type);
  if (slurm_conf.select_type_param != 0)
    add_if_given(copy, "", "SelectTypeParameters",
                 select_type_param_string(slurm_conf.select_type_param));
  add_if_given(copy, "", "TopologyParam", slurm_conf.topology_param);
  add_if_given(copy, "", "PreemptType", slurm_conf.preempt_type);
  add_if_given(copy, "", "PreemptMode", preempt_mode_text(memory, slurm_conf.preempt_mode));
#if SINCE(24, 11)
  add_if_given(copy, "", "PreemptParameters", slurm_conf.preempt_params);
#endif
  if (slurm_conf.preempt_exempt_time < NO_VAL)
    add_if_given(copy, "", "PreemptExemptTime",
                 duration_text(memory, slurm_conf.preempt_exempt_time));
  add_text(memory, settings, "OverTimeLimit=%u", slurm_conf.over_time_limit);
  add_text(memory, settings, "KillWait=%u", slurm_conf.kill_wait);
  add_memory(copy, "", "Def", slurm_conf.def_mem_per_cpu);
  add_memory(copy, "", "Max", slurm_conf.max_mem_per_cpu);
  add_gpu_defaults(copy, "", slurm_conf.job_defaults_list);

  copy->most_tests = (size_t)scheduler_parameter("bf_max_job_test=", kUsualTests);
  for (char* rest = (char*)arena_text(memory, slurm_conf.sched_params); rest;) {
    const char* const item = strsep(&rest, ",");
    if (!is_idle_parameter(item)) add_if_given(copy, "", "SchedulerParameters", item);
  }
}

/// The library knows accounts by their ids, and has only those with jobs below them.
static void add_accounts(controller_copy* copy, const char* owner, const char* key,
                         const char* names) {
  if (!names || !*names || xstrcasecmp(names, "ALL") == 0) return;
  text_list ids = {0};
  add_text(&copy->memory, &ids, "none");
  for (size_t i = 0; i < copy->accounts.count; ++i) {
    const slurmdb_assoc_rec_t* const account = copy->accounts.items[i];
    if (is_listed(names, account->acct)) add_text(&copy->memory, &ids, "%u", account->id);
  }
  add_if_given(copy, owner, key, joined(&copy->memory, &ids));
}

static void add_partition_limit(controller_copy* copy, const char* owner, const char* key,
                                uint32_t most) {
  if (most < NO_VAL) add_text(&copy->memory, &copy->setup.settings, "%s%s=%u", owner, key, most);
}

static const char* sharing_of(arena* memory, const part_record_t* partition) {
  const unsigned jobs = partition->max_share & ~SHARED_FORCE;
  if (partition->max_share == 0) return "EXCLUSIVE";
  if (partition->max_share == 1) return "NO";
  text_list text = {0};
  add_text(memory, &text, "%s:%u", partition->max_share & SHARED_FORCE ? "FORCE" : "YES", jobs);
  return text.items[0];
}

static bool is_partition_modelled(const part_record_t* partition) {
  bool is_plain = partition->cr_type == 0;
#if SINCE(24, 11)
  is_plain &=
      partition->max_cpus_per_socket >= NO_VAL && !(partition->flags & PART_FLAG_EXCLUSIVE_TOPO);
#endif
#if SINCE(25, 5)
  is_plain &= partition->topology_idx == 0;
#endif
  return is_plain;
}

static void add_partition(controller_copy* copy, const part_record_t* partition) {
  static const char* const states[] = {[PARTITION_INACTIVE] = "INACTIVE",
                                       [PARTITION_DOWN] = "DOWN",
                                       [PARTITION_DRAIN] = "DRAIN",
                                       [PARTITION_UP] = "UP"};
  arena* const memory = &copy->memory;
  text_list prefix = {0};
  add_text(memory, &prefix, "partition.%s.", partition->name);
  const char* const owner = prefix.items[0];
  if (!is_partition_modelled(partition)) {
    obstruct(&copy->obstacle,
             "a partition's own SelectTypeParameters, topology or MaxCPUsPerSocket", 0);
  }
  add_if_given(copy, owner, "State", states[partition->state_up & PARTITION_UP]);
  add_partition_limit(copy, owner, "MaxTime", partition->max_time);
  add_partition_limit(copy, owner, "MinNodes", partition->min_nodes);
  add_partition_limit(copy, owner, "MaxNodes", partition->max_nodes);
  add_partition_limit(copy, owner, "MaxCPUsPerNode", partition->max_cpus_per_node);
  add_partition_limit(copy, owner, "PriorityTier", partition->priority_tier);
  add_partition_limit(copy, owner, "GraceTime", partition->grace_time);
  add_memory(copy, owner, "Def", partition->def_mem_per_cpu);
  add_memory(copy, owner, "Max", partition->max_mem_per_cpu);
  add_gpu_defaults(copy, owner, partition->job_defaults_list);
  add_if_given(copy, owner, "OverSubscribe", sharing_of(memory, partition));
  add_if_given(copy, owner, "ExclusiveUser",
               partition->flags & PART_FLAG_EXCLUSIVE_USER ? "YES" : NULL);
  add_if_given(copy, owner, "LLN", partition->flags & PART_FLAG_LLN ? "YES" : NULL);
  add_if_given(copy, owner, "ReqResv", partition->flags & PART_FLAG_REQ_RESV ? "YES" : NULL);
  if (partition->preempt_mode != NO_VAL16)
    add_if_given(copy, owner, "PreemptMode", preempt_mode_text(memory, partition->preempt_mode));
  add_if_given(copy, owner, "QOS", partition->qos_ptr ? partition->qos_ptr->name : NULL);
  add_if_given(copy, owner, "TRESBillingWeights", partition->billing_weights_str);
  add_if_given(copy, owner, "AllowQos", partition->allow_qos);
  add_if_given(copy, owner, "DenyQos", partition->deny_qos);
  add_accounts(copy, owner, "AllowAccounts", partition->allow_accounts);
  add_accounts(copy, owner, "DenyAccounts", partition->deny_accounts);
}

void copy_partition_rules(controller_copy* copy) {
  for (size_t i = 0; i < copy->partitions.count; ++i)
    add_partition(copy, copy->partitions.items[i]);
}
