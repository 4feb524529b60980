#include "host/formats/slurm/manual_keys.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/machine/node_keys.hpp"
#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

struct ManualRow {
  KeyPlace place;
  /// If there is one, the names are its values.
  std::string_view key;
  KeySupport support;
  std::string_view names;
  Reach reach = Reach::kEveryJob;
};

/// All but the keys of nodes, partitions, associations, QOS and sbatch, which their readers list.
constexpr auto kManualRows = [] {
  using enum KeyPlace;
  using enum KeySupport;
  return std::to_array<ManualRow>({
      {kCluster, "", kModelled,
       "AccountingStorageEnforce AccountingStorageTRES AccountingStorageType ClusterName "
       "DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode DependencyParameters "
       "EnforcePartLimits FairShareDampeningFactor "
       "JobRequeue KillWait Licenses MaxArraySize MaxJobCount MaxMemPerCPU MaxMemPerNode MinJobAge "
       "OverTimeLimit PreemptExemptTime PreemptMode PreemptParameters PreemptType "
       "PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags PriorityMaxAge "
       "PriorityType PriorityUsageResetPeriod PriorityWeightAge PriorityWeightAssoc "
       "PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS "
       "PriorityWeightTRES PrivateData SchedulerParameters SchedulerType SelectType "
       "SelectTypeParameters TopologyParam TopologyPlugin"},
      {kCluster, "", kNotModelled,
       "CompleteWait MCSPlugin NodeFeaturesPlugins PowerPlugin PrioritySiteFactorPlugin "
       "ResvOverRun SuspendProgram"},
      {kCluster, "", kNotModelled, "CliFilterPlugins JobSubmitPlugins", Reach::kNewJobs},
      // A job that uses one of these has a notice of its own.
      {kCluster, "", kNotModelled, "AllowSpecResourcesUsage BurstBufferType", Reach::kListedJobs},
      {kCluster, "", kWithoutEffect,
       "AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost "
       "AccountingStorageLoc AccountingStorageParameters AccountingStoragePass "
       "AccountingStoragePort AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment "
       "AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType "
       "AcctGatherInterconnectType AcctGatherNodeFreq AcctGatherProfileType AuthAltParameters "
       "AuthAltTypes AuthInfo AuthType BackupAddr BackupController BatchStartTimeout BcastExclude "
       "BcastParameters BurstBufferParameters CertgenParameters CertgenType CertmgrParameters "
       "CertmgrType CliFilterParameters CommunicationParameters ControlAddr ControlMachine "
       "CoreSpecPlugin CpuFreqDef CpuFreqGovernors CredType CryptoType DataParserParameters "
       "DebugFlags DisableRootJobs EioTimeout Epilog EpilogMsgTime EpilogSlurmctld EpilogTimeout "
       "ExtSensorsFreq ExtSensorsType FastSchedule FederationParameters FirstJobId GetEnvTimeout "
       "GpuFreqDef GresTypes GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval "
       "HealthCheckNodeState HealthCheckProgram HealthCheckTimeout HttpParserType InactiveLimit "
       "InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType "
       "JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompType "
       "JobCompUser JobContainerType JobCredentialPrivateKey JobCredentialPublicCertificate "
       "JobFileAppend KeepAliveTime KillOnBadExit LaunchParameters LaunchType LicenseParameters "
       "LogTimeFormat MailDomain MailProg MaxBatchRequeue MaxDBDMsgs MaxJobId MaxNodeCount "
       "MaxStepCount MaxTasksPerNode MCSParameters MessageTimeout MetricsAuthUsers "
       "MetricsParameters MetricsType MpiDefault MpiParams NamespaceType PluginDir PlugStackConfig "
       "PowerParameters PrEpParameters PrEpPlugins PriorityParameters PrioritySiteFactorParameters "
       "ProctrackType Prolog PrologEpilogTimeout PrologFlags PrologSlurmctld PrologTimeout "
       "PropagatePrioProcess PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram "
       "ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResumeRate "
       "ResumeTimeout ResvEpilog ResvProlog ReturnToService RoutePlugin SallocDefaultCommand "
       "SbcastParameters SchedulerAuth SchedulerTimeSlice ScronParameters SlurmctldAddr "
       "SlurmctldDebug SlurmctldHost SlurmctldHttpAuthParameters SlurmctldLogFile "
       "SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack SlurmctldPort "
       "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout "
       "SlurmdDebug SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters SlurmdPidFile "
       "SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout SlurmdUser SlurmSchedLogFile "
       "SlurmSchedLogLevel SlurmUser SrunEpilog SrunPortRange SrunProlog StateSaveLocation "
       "SuspendExcNodes SuspendExcParts SuspendExcStates SuspendRate SuspendTime SuspendTimeout "
       "SwitchParameters SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog TCPTimeout "
       "TLSParameters TLSType TmpFS TrackWCKey TreeWidth UnkillableStepProgram "
       "UnkillableStepTimeout UrlParserType UsePAM VSizeFactor WaitTime X11Parameters"},
      // Only releases before 22.05 have these.
      {kCluster, "", kWithoutEffect,
       "CacheGroups CheckpointType ChosLoc DefaultStorageHost DefaultStorageLoc DefaultStoragePass "
       "DefaultStoragePort DefaultStorageType DefaultStorageUser JobCheckpointDir Layouts "
       "MemLimitEnforce "
       "MsgAggregationParams SchedulerPort SchedulerRootFilter"},
      {kCluster, "SchedulerParameters", kModelled,
       "assoc_limit_stop batch_sched_delay bf_interval bf_job_part_count_reserve bf_licenses "
       "bf_max_job_array_resv bf_max_job_assoc bf_max_job_part bf_max_job_start bf_max_job_test "
       "bf_max_job_user bf_max_job_user_part bf_max_time bf_min_age_reserve bf_min_prio_reserve "
       "bf_node_space_size bf_one_resv_per_job bf_resolution bf_running_job_reserve bf_window "
       "bf_window_linear default_queue_depth defer ignore_prefer_validation kill_invalid_depend "
       "max_array_tasks max_switch_wait pack_serial_at_end partition_job_depth "
       "preempt_reorder_count preempt_youngest_first sched_interval sched_max_job_start"},
      {kCluster, "SchedulerParameters", kNotModelled,
       "bf_allow_magnetic_slot bf_busy_nodes bf_hetjob_immediate bf_hetjob_prio bf_topopt_enable "
       "defer_batch delay_boot extra_constraints preempt_strict_order requeue_delay "
       "spec_cores_first time_min_as_soft_limit"},
      {kCluster, "SchedulerParameters", kNotModelled,
       "bf_continue bf_yield_interval bf_yield_rpc_cnt bf_yield_sleep "
       "build_queue_timeout max_rpc_cnt max_sched_time sched_min_interval",
       Reach::kPace},
      {kCluster, "SchedulerParameters", kNotModelled, "allow_zero_lic ignore_constraint_validation",
       Reach::kNewJobs},
      {kCluster, "SchedulerParameters", kWithoutEffect,
       "bb_array_stage_cnt bf_topopt_iterations correspond_after_task_cnt disable_hetjob_steps "
       "disable_job_shrink disable_remote_singleton enable_hetjob_steps enable_job_state_cache "
       "enable_user_top fairwarp_shadow Ignore_NUMA max_depend_depth max_script_size "
       "max_submit_line_size "
       "no_backup_scheduling no_env_cache nohold_on_prolog_fail reduce_completing_frag "
       "requeue_on_resume_failure requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes "
       "step_retry_count step_retry_time whole_hetjob whole_pack"},
      {kCluster, "AccountingStorageEnforce", kModelled, "all associations limits qos safe"},
      {kCluster, "AccountingStorageEnforce", kWithoutEffect, "nojobs nosteps wckeys"},
      {kCluster, "AccountingStorageType", kModelled,
       "accounting_storage/none accounting_storage/slurmdbd"},
      {kCluster, "DependencyParameters", kModelled, "kill_invalid_depend"},
      {kCluster, "DependencyParameters", kWithoutEffect,
       "disable_remote_singleton max_depend_depth"},
      {kCluster, "EnforcePartLimits", kModelled, "ALL ANY NO"},
      {kCluster, "PreemptMode", kModelled, "CANCEL OFF REQUEUE WITHIN"},
      {kCluster, "PreemptMode", kNotModelled, "GANG PRIORITY SUSPEND"},
      {kCluster, "PreemptParameters", kModelled, "reorder_count youngest_first"},
      {kCluster, "PreemptParameters", kNotModelled, "min_exempt_priority strict_order"},
      {kCluster, "PreemptParameters", kNotModelled, "reclaim_licenses", Reach::kLicenses},
      {kCluster, "PreemptParameters", kWithoutEffect, "send_user_signal suspend_grace_time"},
      {kCluster, "PreemptType", kModelled, "preempt/none preempt/partition_prio preempt/qos"},
      {kCluster, "PriorityFlags", kModelled,
       "ACCRUE_ALWAYS CALCULATE_RUNNING DEPTH_OBLIVIOUS FAIR_TREE INCR_ONLY MAX_TRES MAX_TRES_GRES "
       "NO_FAIR_TREE NO_NORMAL_ALL NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES "
       "SMALL_RELATIVE_TO_TIME"},
      {kCluster, "PriorityType", kModelled,
       "priority/basic priority/fairwarp priority/multifactor"},
      {kCluster, "PriorityUsageResetPeriod", kModelled,
       "DAILY MONTHLY NONE NOW QUARTERLY WEEKLY YEARLY"},
      {kCluster, "PrivateData", kModelled, "jobs reservations usage"},
      {kCluster, "PrivateData", kWithoutEffect, "accounts cloud events nodes partitions users"},
      {kCluster, "SchedulerType", kModelled, "sched/backfill sched/builtin sched/fairwarp"},
      {kCluster, "SelectType", kModelled,
       "select/cons_res select/cons_tres select/cray_aries select/linear"},
      {kCluster, "SelectTypeParameters", kModelled,
       "CR_Core CR_Core_Memory CR_CPU CR_CPU_Memory CR_LLN CR_Memory CR_Socket CR_Socket_Memory "
       "CR_CORE_DEFAULT_DIST_BLOCK CR_ONE_TASK_PER_CORE ENFORCE_BINDING_GRES "
       "MULTIPLE_SHARING_GRES_PJ"},
      {kCluster, "SelectTypeParameters", kNotModelled, "LL_SHARED_GRES ONE_TASK_PER_SHARING_GRES",
       Reach::kDevices},
      {kCluster, "SelectTypeParameters", kWithoutEffect,
       "CR_NO_DIST_TOPO_BLOCK CR_Pack_Nodes OTHER_CONS_RES "
       "OTHER_CONS_TRES"},
      {kCluster, "SlurmctldParameters", kNotModelled, "enable_expedited_requeue max_powered_nodes"},
      {kCluster, "TopologyParam", kModelled, "Dragonfly TopoOptional"},
      {kCluster, "TopologyParam", kNotModelled, "TopoMaxSizeUnroll"},
      {kCluster, "TopologyParam", kWithoutEffect,
       "BlockAsNodeRank RoutePart RouteTree SwitchAsNodeRank"},
      {kCluster, "TopologyPlugin", kModelled,
       "topology/block topology/default topology/flat topology/none topology/tree"},
      {kCluster, "TopologyPlugin", kNotModelled,
       "topology/3d_torus topology/hypercube topology/node_rank topology/ring topology/torus3d"},
      {kNode, "State", kModelled, "CLOUD DOWN DRAIN FAIL FAILING FUTURE UNKNOWN"},
      {kDownNodes, "", kModelled, "DownNodes State"},
      {kDownNodes, "", kWithoutEffect, "Reason"},
      {kFrontend, "", kWithoutEffect,
       "AllowGroups AllowUsers DenyGroups DenyUsers FrontendAddr FrontendName Port Reason State"},
      {kNodeSet, "", kModelled, "Feature Nodes NodeSet"},
      {kPartition, "", kModelled, "PartitionName"},
      {kPartition, "OverSubscribe", kModelled, "EXCLUSIVE FORCE NO YES"},
      {kPartition, "Exclusive", kModelled, "NO NODE USER"},
      {kPartition, "Exclusive", kNotModelled, "TOPO"},
      {kPartition, "PreemptMode", kModelled, "CANCEL OFF REQUEUE"},
      {kPartition, "PreemptMode", kNotModelled, "GANG PRIORITY SUSPEND"},
      {kPartition, "State", kModelled, "DOWN DRAIN INACTIVE UP"},
      {kPowerAction, "", kWithoutEffect, "Location PowerAction Program"},
      {kGres, "", kModelled, "Cores Count File MultipleFiles Name NodeName Type"},
      {kGres, "", kNotModelled, "CPUs Links", Reach::kDevices},
      {kGres, "", kWithoutEffect, "AutoDetect Flags"},
      {kGres, "Flags", kNotModelled, "all_sharing explicit one_sharing", Reach::kDevices},
      {kGres, "Name", kModelled, "gpu mps nic shard"},
      {kTopology, "", kModelled, "BlockName BlockSizes Nodes Switches SwitchName"},
      {kTopology, "", kNotModelled, "BlockLevels RingName"},
      {kTopology, "", kWithoutEffect, "LinkSpeed"},
      {kAssociation, "", kModelled, "Account Cluster Name Partition User"},
      {kAssociation, "", kWithoutEffect, "WithAssoc WithCoord WithDeleted"},
      {kQos, "", kModelled, "Name"},
      {kQos, "", kWithoutEffect, "WithDeleted"},
      {kQos, "Flags", kModelled,
       "DenyOnLimit NoDecay NoReserve OverPartQOS PartitionMaxNodes PartitionMinNodes "
       "PartitionTimeLimit RequiresReservation"},
      {kQos, "Flags", kNotModelled, "EnforceUsageThreshold Relative UsageFactorSafe"},
      {kQos, "PreemptMode", kModelled, "CANCEL CLUSTER OFF REQUEUE WITHIN"},
      {kQos, "PreemptMode", kNotModelled, "GANG PRIORITY SUSPEND"},
      // `scontrol show licenses` gives what these come to.
      {kResource, "", kNotModelled,
       "Allowed Clusters Count Flags LastConsumed Names PercentAllowed Server Type",
       Reach::kLicenses},
      {kResource, "", kWithoutEffect, "Descriptions ServerType WithClusters WithDeleted"},
      // Of clusters, events, jobs and the like, and of queries.
      {kOtherRecords, "", kWithoutEffect,
       "Account Accounts Action Actor AdminComment All_Clusters All_Time Classification Cluster "
       "Clusters Comment CondFlags DerivedExitCode Directory End EndState EndTime Event Events "
       "Extra Features Federation FedState File ID Insert InstanceId InstanceType JobEnv JobID "
       "Jobs JobScript MaxCPUs MinCPUs Name Names NewWCKey Nodes OnlyDefaults Partition Partitions "
       "PurgeEventAfter PurgeJobAfter PurgeJobEnvAfter PurgeJobScriptAfter PurgeResvAfter "
       "PurgeStepAfter PurgeSuspendAfter PurgeTXNAfter PurgeUsageAfter Reason Reservations RPC "
       "Script Start StartTime States Steps Suspend SystemComment Tree TRES TXN Type Usage User "
       "Users WCKey WithAssoc WithDeleted WithFed WithSubAccounts WOLimits WOPInfo WOPLimits"},
      {kSbatch, "dependency", kModelled,
       "after afterany afterburstbuffer aftercorr afternotok afterok singleton"},
      {kSbatch, "exclusive", kModelled, "user"},
      {kSbatch, "exclusive", kNotModelled, "mcs topo"},
  });
}();

auto manual_order(KeyPlace place, std::string_view key, std::string_view value) {
  return std::tuple(place, lower_case(key), lower_case(value));
}

auto manual_order_of(const ManualKey& entry) {
  return manual_order(entry.place, entry.key, entry.value);
}

std::vector<ManualKey> make_manual_keys() {
  std::vector<ManualKey> all;
  for (const auto& [place, key, support, names, reach] : kManualRows) {
    for (const std::string_view name : read_list(names, ' ')) {
      ManualKey& entry =
          all.emplace_back(ManualKey{.place = place, .support = support, .reach = reach});
      entry.key = key.empty() ? name : key;
      if (!key.empty()) entry.value = name;
    }
  }
  const auto add_reader = [&](KeyPlace place, const KeyNames& keys, Reach reach) {
    for (const KeyNames::Known& known : keys.all()) {
      // `QOS+` is only how `QOS+=` is read.
      if (known.name.ends_with('+') || known.name.ends_with('-')) continue;
      all.push_back({place, known.name, "", known.support, reach});
    }
  };
  add_reader(KeyPlace::kNode, node_keys(), Reach::kEveryJob);
  add_reader(KeyPlace::kPartition, partition_keys(), Reach::kPartition);
  add_reader(KeyPlace::kAssociation, association_keys(), Reach::kEveryJob);
  add_reader(KeyPlace::kQos, qos_keys(), Reach::kQos);
  for (const SbatchOption& option : known_sbatch_options()) {
    KeySupport support = option.is_modelled ? KeySupport::kModelled : KeySupport::kWithoutEffect;
    if (option.is_unmodelled) support = KeySupport::kNotModelled;
    all.push_back({KeyPlace::kSbatch, std::string(option.name), "", support});
  }
  std::ranges::sort(all, {}, manual_order_of);
  return all;
}

}  // namespace

std::string_view place_name(KeyPlace place) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"slurm.conf", "slurm.conf NodeName", "slurm.conf DownNodes", "slurm.conf FrontendName",
       "slurm.conf NodeSet", "slurm.conf PartitionName", "slurm.conf PowerAction", "gres.conf",
       "topology.conf", "sacctmgr association", "sacctmgr qos", "sacctmgr resource",
       "sacctmgr other", "sbatch"});
  static_assert(kNames.size() == static_cast<std::size_t>(KeyPlace::kSbatch) + 1);
  return kNames[static_cast<std::size_t>(place)];
}

std::span<const ManualKey> manual_keys() {
  static const std::vector<ManualKey> all = make_manual_keys();
  return all;
}

const ManualKey* find_manual_key(KeyPlace place, std::string_view key, std::string_view value) {
  const auto wanted = manual_order(place, key, value);
  const auto found = std::ranges::lower_bound(manual_keys(), wanted, {}, manual_order_of);
  return found != manual_keys().end() && manual_order_of(*found) == wanted ? &*found : nullptr;
}

std::string_view nearest_manual_key(KeyPlace place, std::string_view word, std::string_view key) {
  std::vector<std::string_view> names;
  for (const ManualKey& entry : manual_keys()) {
    const bool is_wanted =
        key.empty() ? entry.value.empty() : !entry.value.empty() && same_word(entry.key, key);
    if (entry.place == place && is_wanted) names.emplace_back(entry.name());
  }
  return names.empty() ? key : nearest_word(word, names);
}

}  // namespace fairwarp
