#include "apps/cli/capture/anonymize/field_rules.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "apps/cli/capture/slurm_text.hpp"

namespace fairwarp {

FieldContent FieldRules::content_of(std::string_view key) {
  if (const auto found = found_.find(key); found != found_.end()) return found->second;
  const std::string name(key);
  const auto matches = [&](std::string_view pattern) {
    return fnmatch(std::string(pattern).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  };
  const auto rule = std::ranges::find_if(rules_, [&](const Rule& candidate) {
    return std::ranges::any_of(split_at(candidate.second, ' '), matches);
  });
  return found_[name] = rule == rules_.end() ? FieldContent::kUnknown : rule->first;
}

FieldRules machine_field_rules() {
  using enum FieldContent;
  return {
      {kUsers, "User Users Owner SlurmUser SlurmdUser"},
      {kGroups, "Groups AllowGroups"},
      {kAccounts, "Accounts AllowAccounts DenyAccounts"},
      {kReservations, "ReservationName"},
      {kLabels, "AllocNodes MCS_label"},
      {kDevices, "File MultipleFiles"},
      {kText, "Reason Comment Extra PrioritySiteFactorParameters"},
      // The cluster's settings.
      {kHarmless,
       "Cluster ClusterName SLURM_VERSION *Type *Types *Plugin *Plugins *Flags *Mode Priority* "
       "Preempt* "
       "Def* Max* Min* Scheduler* SelectTypeParameters DependencyParameters SlurmctldParameters "
       "SlurmdParameters TopologyParam AccountingStorageEnforce EnforcePartLimits PrivateData "
       "JobDefaults Licenses SuspendExc*"},
      // Nodes, their resources and their switches.
      {kHarmless,
       "NodeName NodeSet NodeSets DownNodes Nodes Arch State NextState *Feature *Features Gres* "
       "*TRES* Partitions CPUSpecList Name Count Cores CoreIDs AutoDetect SwitchName Switches "
       "BlockName BlockSizes Topology Event"},
      // Partitions, reservations and licences.
      {kHarmless,
       "PartitionName AllowedPartitions Alternate *QOS OverSubscribe Shared Exclusive* "
       "LicenseName"},
  };
}

FieldRules job_field_rules() {
  using enum FieldContent;
  return {
      {kJobName, "JobName"},
      {kUsers, "UserId"},
      {kGroups, "GroupId"},
      {kAccounts, "Account"},
      {kReservations, "Reservation"},
      {kLabels, "WCKey MCS_label"},
      {kWaitReason, "Reason"},
      {kText, "Network Command SubmitLine WorkDir *Comment"},
      {kHarmless,
       "ArrayTaskId HetJobIdSet QOS JobState Dependency TimeLimit Scheduler Partition *NodeList "
       "BatchHost *TRES JOB_GRES GRES Nodes *Features Prefer OverSubscribe Exclusive Licenses*"},
  };
}

FieldRules accounting_field_rules() {
  using enum FieldContent;
  return {
      {kUsers, "User UserName"},
      {kAccounts, "Account ParentName ParentAccount"},
      {kLineage, "Lineage"},
      {kJobName, "JobName"},
      {kBareUid, "UID"},
      {kReservations, "Reservation"},
      {kEndState, "State"},
      {kWaitReason, "Reason"},
      {kText, "SubmitLine Comment"},
      {kHarmless,
       "Cluster ClusterName Partition *QOS QOSNAME *TRES* Grp* Max* Shares* Usage* LevelFS JobID "
       "Timelimit* Req* "
       "NodeList Flags Constraints"},
  };
}

FieldRules after_text_field_rules() {
  using enum FieldContent;
  return {
      {kReservations, "ReservationName"},
      {kText, "BurstBuffer Command WorkDir StdErr StdIn StdOut"},
      {kHarmless,
       "TresPerJob TresPerNode TresPerSocket TresPerTask CpusPerTres MemPerTres NtasksPerTRES "
       "Switches SpreadJob GresEnforceBind KillOInInvalidDependent SegmentSize"},
  };
}

}  // namespace fairwarp
