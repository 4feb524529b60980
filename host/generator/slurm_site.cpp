#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "host/generator/generate.hpp"
#include "host/generator/site_draft.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp {
namespace {

/// A user may hold this many times what the busiest is expected to hold on average. The limits then
/// bind at peaks, and no queue grows for ever because of them.
constexpr double kUserHeadroom = 1.5;
constexpr std::uint64_t kLeastJobsPerUser = 64;
constexpr std::array<std::uint32_t, 6> kRoundShares{10, 20, 30, 50, 80, 100};

constexpr std::string_view kSyntheticSettings = R"(ClusterName=synthetic
SlurmctldHost=controller
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
GresTypes=gpu

SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=512
SchedulerType=sched/backfill
SchedulerParameters=bf_interval=60,bf_resolution=300,bf_window=2880

PriorityType=priority/multifactor
PriorityDecayHalfLife=7-0
PriorityMaxAge=7-0
PriorityWeightAge=20000
PriorityWeightFairshare=100000
PriorityWeightJobSize=10000
PriorityWeightQOS=50000
)";

void write_synthetic_conf(const GeneratorShape& shape, bool shares_nodes,
                          std::span<const PartitionDraft> partitions, std::ostream& out) {
  out << "# A synthetic site from fairwarp generate; no real job, user or policy is in it.\n# "
      << describe_shape(shape) << "\n\n"
      << kSyntheticSettings;
  for (const PartitionDraft& partition : partitions) {
    const PresetKind& kind = partition.kind;
    const std::string last = std::to_string(partition.shape.nodes);
    const std::string nodes = fmt::format("{}[{:0{}}-{}]", kind.name, 1, last.size(), last);
    out << fmt::format(
        "\nNodeName={} Sockets={} CoresPerSocket={} ThreadsPerCore=1 RealMemory={}{}\n", nodes,
        kind.sockets, kind.cores / kind.sockets, kind.memory_gib * 1024,
        kind.gpus > 0 ? fmt::format(" Gres=gpu:{}", kind.gpus) : "");
    out << fmt::format("PartitionName={} Nodes={} DefaultTime=01:00:00 MaxTime={}{}{}\n", kind.name,
                       nodes, format_slurm_duration(kLongestDraftLimit),
                       shares_nodes ? "" : " OverSubscribe=EXCLUSIVE",
                       &partition == &partitions.front() ? " Default=YES" : "");
  }
}

struct UserLimits {
  std::uint64_t jobs, cpus, gpus;
};

/// They let the largest job run.
UserLimits user_limits_for(const GeneratorShape& shape,
                           std::span<const PartitionDraft> partitions) {
  UserLimits least{kLeastJobsPerUser, 1, 0};
  double job_seconds = 0;
  double cpus = 0;
  double gpus = 0;
  for (const PartitionDraft& partition : partitions) {
    cpus += 1.0 * partition.shape.nodes * partition.kind.cores;
    gpus += 1.0 * partition.shape.nodes * partition.kind.gpus;
    for (const Campaign& campaign : partition.draft.campaigns()) {
      const DraftRequest request = partition.request(campaign);
      least.cpus = std::max(least.cpus, request.cpus);
      least.gpus = std::max(least.gpus, request.gpus);
      job_seconds += campaign.jobs * campaign.typical_run;
    }
  }
  const double share = kUserHeadroom * share_of_busiest_user(shape.users);
  const auto limit = [&](std::uint64_t at_least, double all) {
    return std::max(at_least, static_cast<std::uint64_t>(share * all));
  };
  const Duration span = std::chrono::days{shape.days};
  return {limit(least.jobs, job_seconds / static_cast<double>(span.count())),
          limit(least.cpus, cpus), limit(least.gpus, gpus)};
}

void write_synthetic_qos(const UserLimits& limits, std::ostream& out) {
  const std::string tres = fmt::format(
      "cpu={}{}", limits.cpus, limits.gpus > 0 ? fmt::format(",gres/gpu={}", limits.gpus) : "");
  const auto write = [&](std::string_view name, int priority, Duration wall, std::uint64_t jobs) {
    out << fmt::format("{}|{}|{}|{}|{}\n", name, priority, format_slurm_duration(wall), jobs, tres);
  };
  out << "Name|Priority|MaxWall|MaxJobsPU|MaxTRESPU\n";
  write("normal", 10, kNormalQosWall, limits.jobs);
  write("debug", 100, kDebugQosWall, limits.jobs / 8);
  write("long", 0, kLongestDraftLimit, limits.jobs / 2);
}

/// Departments of groups of users, depth first. Accounts have unequal shares.
void write_synthetic_tree(const GeneratorShape& shape, std::ostream& out) {
  const auto write = [&](std::string_view account, std::string_view user, std::string_view parent,
                         std::uint32_t shares) {
    out << fmt::format("synthetic|{}|{}|{}|{}|debug,long,normal|normal\n", account, user, parent,
                       shares);
  };
  Random random(~shape.seed);
  const auto draw_shares = [&] { return kRoundShares[random.below(kRoundShares.size())]; };
  const std::uint32_t groups = group_count(shape.users);
  const std::uint32_t departments = group_count(groups);

  out << "Cluster|Account|User|ParentName|Share|QOS|Def QOS\n";
  write("root", "", "", 1);
  write("root", "root", "", 1);
  for (std::uint32_t department = 1; department <= departments; ++department) {
    const std::string parent = fmt::format("d{}", department);
    write(parent, "", "root", draw_shares());
    for (std::uint32_t group = department; group <= groups; group += departments) {
      const std::string account = fmt::format("g{}", group);
      write(account, "", parent, draw_shares());
      for (std::uint32_t user = group; user <= shape.users; user += groups) {
        write(account, fmt::format("u{}", user), "", 1);
      }
    }
  }
}

void write_synthetic_capture(const GeneratorShape& shape, std::ostream& out) {
  const Duration span = std::chrono::days{shape.days};
  out << fmt::format(R"({{
 "format_version": 1,
 "synthetic": "{0}",
 "slurm": "slurm 26.05.0",
 "timezone": "UTC",
 "user": "u1",
 "capture_begin": {1},
 "capture_end": {1}
}}
)",
                     describe_shape(shape), kFirstMonday + span.count());
}

}  // namespace

void generate_site(const GeneratorShape& shape, const GeneratorMachine& machine,
                   const CreateFile& create) {
  check_shape(shape);
  if (shape.nodes > kMaxNamedNodes) {
    throw InputError(option("nodes") + fmt::format(" is {}; for a site give at most {}",
                                                   shape.nodes, kMaxNamedNodes));
  }
  const std::vector<PartitionDraft> partitions = draft_partitions(shape, machine);
  write_synthetic_conf(shape, machine.shares_nodes, partitions, create("slurm.conf"));
  write_synthetic_qos(user_limits_for(shape, partitions), create("sacctmgr-qos.psv"));
  write_synthetic_tree(shape, create("sacctmgr-assoc-wide.psv"));
  create("scontrol-job.txt") << "No jobs in the system\n";
  write_draft_history(partitions, create("sacct.psv"));
  write_synthetic_capture(shape, create("capture.json"));
}

}  // namespace fairwarp
