#include "apps/cli/capture/queries.hpp"

#include "apps/cli/capture/slurm_text.hpp"
#include "host/formats/slurm/machine/topology_yaml.hpp"

namespace fairwarp {
namespace {

// sacctmgr's default columns leave out limits that hold jobs back.
constexpr const char* kAssociationFormat =
    "format=ID,ParentID,ParentName,Cluster,Account,User,Partition,Share,Priority,QOS,DefaultQOS,"
    "GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,GrpTRESRunMins,GrpJobsAccrue,MaxJobs,"
    "MaxJobsAccrue,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,MinPrioThreshold";
constexpr const char* kQosFormat =
    "format=Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,"
    "UsageFactor,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,"
    "MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,"
    "MaxSubmitPA,MinTRES,MaxTRESRunMinsPA,MaxTRESRunMinsPU,GrpJobsAccrue,MaxJobsAccruePA,"
    "MaxJobsAccruePU,MinPrioThreshold,LimitFactor";
/// The weighted factors, and then the normalised ones.
constexpr const char* kSprioFormat = "%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T|%a|%b|%f|%j|%p|%q|%t";

/// A job under several QOS has a row for each, which only `%n` tells apart. It came in 23.02.
std::string sprio_format(std::string_view version) {
  const std::string_view number = version.substr(version.find(' ') + 1);
  return std::string(kSprioFormat) + (number >= "23.02" ? "|%n" : "");
}

}  // namespace

std::vector<SlurmQuery> database_queries(const std::string& cluster) {
  return {
      {"sacctmgr-assoc-wide.psv",
       &SiteParts::accounting,
       {"sacctmgr", "-P", "show", "assoc", "cluster=" + cluster, kAssociationFormat}},
      {"sacctmgr-qos.psv", &SiteParts::accounting, {"sacctmgr", "-P", "show", "qos", kQosFormat}},
      {"sacctmgr-tres.psv", &SiteParts::accounting, {"sacctmgr", "-P", "show", "tres"}},
  };
}

std::vector<SlurmQuery> controller_queries(std::string_view version) {
  // -a includes hidden partitions and their jobs, and -d what a job has on each node.
  return {
      {"sshare.psv", &SiteParts::accounting, {"sshare", "-a", "-l", "-m", "-P"}},
      {"assoc_mgr.txt",
       &SiteParts::accounting,
       {"scontrol", "-o", "show", "assoc_mgr", "flags=assoc,qos"}},
      {"sprio.psv", &SiteParts::queue, {"sprio", "-o", sprio_format(version)}},
      {.file = "scontrol-job.txt",
       .part = &SiteParts::queue,
       .command = {"scontrol", "-a", "-d", "-o", "show", "job"},
       .is_essential = true,
       .tidy = one_job_a_line},
      {"scontrol-node.txt", &SiteParts::machine, {"scontrol", "-a", "-o", "show", "node"}},
      {"scontrol-partition.txt",
       &SiteParts::machine,
       {"scontrol", "-a", "-o", "show", "partition"}},
      {"scontrol-reservation.txt", &SiteParts::machine, {"scontrol", "-o", "show", "reservation"}},
      {"scontrol-license.txt", &SiteParts::machine, {"scontrol", "-o", "show", "licenses"}},
  };
}

std::optional<SlurmQuery> topology_query(std::string_view plugin, std::string_view version,
                                         bool sees_slurm_conf) {
  if (plugin == "topology/tree" || plugin == "topology/block") {
    return SlurmQuery{.file = "topology.conf",
                      .part = &SiteParts::machine,
                      .command = {"scontrol", "show", "topology"},
                      .tidy = topology_conf_from};
  }
  if (sees_slurm_conf || version.substr(version.find(' ') + 1) < "25.05") return std::nullopt;
  return SlurmQuery{.file = "topology.yaml",
                    .part = &SiteParts::machine,
                    .command = {"scontrol", "show", "topoconf"},
                    .tidy = bare_topology_yaml};
}

}  // namespace fairwarp
