#include "apps/cli/slurm/reason_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/site/features.hpp"
#include "host/text/values/slurm_time.hpp"
#include "scheduler/slurm/controller/refusal.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp {
namespace {

using slurm::Measure;

std::string limit_figure(const Limit& limit, double value) {
  const auto whole = static_cast<std::uint64_t>(value);
  const Measure measure = slurm::measure_of(limit.kind);
  if (measure == Measure::kJobTime || measure == Measure::kWallUsed) {
    return whole >= kUnlimitedCount ? "UNLIMITED"
                                    : format_slurm_duration(std::chrono::minutes{whole});
  }
  const bool counts_minutes = measure == Measure::kTresMinutesUsed ||
                              measure == Measure::kTresMinutesAhead ||
                              measure == Measure::kJobTresMinutes;
  return limit.tres == kMemoryTres && !counts_minutes ? write_mebibytes(whole)
                                                      : std::to_string(whole);
}

std::string breach_text(const slurm::Breach& breach, const Site& site) {
  const slurm::OwnedLimit& limit = breach.limit;
  const AssociationTree& tree = site.associations;
  std::string owner = "account " + tree.name(limit.assoc);
  if (tree.is_user(limit.assoc))
    owner =
        fmt::format("user {} in account {}", tree.name(limit.assoc), tree.account_of(limit.assoc));
  if (limit.qos) owner = "QOS " + site.qos[*limit.qos].name;
  const bool is_inherited =
      slurm::group_of(limit.kind) == slurm::Group::kAssociation && !tree.is_user(limit.assoc);
  const std::string rule = fmt::format(
      "{} has {}={}{}{}", owner, limit_name(limit.kind),
      is_per_tres(limit.kind) ? site.tres.name(limit.tres) + '=' : "",
      limit_figure(limit, static_cast<double>(limit.value)), is_inherited ? " for each user" : "");
  const std::string used = limit_figure(limit, breach.used);
  const std::string wanted = limit_figure(limit, breach.wanted);
  const Measure measure = slurm::measure_of(limit.kind);
  if (measure == Measure::kRunningJobs) return fmt::format("{}, with {} running", rule, used);
  if (is_per_job(measure) || breach.wanted > static_cast<double>(limit.value)) {
    return fmt::format("{}, and this job alone asks for {}", rule, wanted);
  }
  if (measure == Measure::kSubmittedJobs)
    return fmt::format("{}, with {} queued or running", rule, used);
  if (breach.wanted == 0) return fmt::format("{}, and {} is used up", rule, used);
  return fmt::format("{}, with {} in use, and this job needs {} more", rule, used, wanted);
}

/// What no node of the partition has, or empty if it is only too few that have it all.
std::string lack_of_every_node(const Request& request, const Partition& partition,
                               const Site& site) {
  std::set<KindId> kinds;
  for_each_node(partition.nodes, [&](NodeId node) { kinds.insert(site.nodes.kind[node]); });
  const auto none = [&](auto has_it) {
    return std::ranges::none_of(kinds, [&](KindId id) { return has_it(site.nodes.kinds[id]); });
  };
  if (none([&](const NodeKind& kind) {
        return meets_constraint(request.features, kind.features);
      })) {
    return "the features " + request.features;
  }
  if (none([&](const NodeKind& kind) { return kind.cpus >= request.min_cpus_per_node; })) {
    return fmt::format("{} CPUs", request.min_cpus_per_node);
  }
  const std::uint64_t mib =
      request.memory.mib *
      (request.memory.per == Memory::Per::kCpu ? request.min_cpus_per_node : 1);
  if (none([&](const NodeKind& kind) { return kind.memory >= mib; }))
    return write_mebibytes(mib) + " of memory";

  TresAmounts devices = request.gres_per_task;
  for (const auto& [gres, count] : request.gres_per_job)
    devices.at(gres) = (count + request.max_nodes - 1) / request.max_nodes;
  for (const auto& [gres, count] : request.gres_per_node) devices.at(gres) = count;
  for (const auto& wanted : devices) {
    const auto has_enough = [&](const NodeKind& kind) {
      std::uint64_t count = 0;
      for (const auto& [gres, each] : kind.gres) {
        count += gres == wanted.tres || site.tres.untyped(gres) == wanted.tres ? each : 0;
      }
      return count >= wanted.value;
    };
    if (none(has_enough)) return fmt::format("{}={}", site.tres.name(wanted.tres), wanted.value);
  }
  return {};
}

/// Why the job would not fit the partition even if it were idle.
std::string misfit_text(const Request& request, const Partition& partition, const Site& site) {
  if (const std::string lack = lack_of_every_node(request, partition, site); !lack.empty()) {
    return fmt::format("no node in {} has {}", partition.name, lack);
  }
  const std::uint32_t nodes = node_count(partition.nodes);
  if (request.min_nodes > nodes) {
    return fmt::format("it asks for {} nodes, and partition {} has {}", request.min_nodes,
                       partition.name, nodes);
  }
  std::uint64_t cpus = 0;
  for_each_node(partition.nodes, [&](NodeId node) { cpus += site.nodes.kind_of(node).cpus; });
  if (request.cpus > cpus) {
    return fmt::format("it asks for {} CPUs, and partition {} has {}", request.cpus, partition.name,
                       cpus);
  }
  const std::uint64_t cap = partition.max_cpus_per_node;
  if (cap * nodes < cpus && (request.is_exclusive || request.min_cpus_per_node > cap ||
                             request.cpus > cap * std::min(nodes, request.max_nodes))) {
    return fmt::format("partition {} has MaxCPUsPerNode={}, which is too few for it",
                       partition.name, cap);
  }
  return fmt::format("no set of nodes in {} has all that it asks for", partition.name);
}

std::string dependency_text(const Submission& job) {
  constexpr std::array kNames{"after",      "afterany",  "afterok",
                              "afternotok", "aftercorr", "singleton"};
  std::vector<std::string> items;
  for (const Dependency& each : job.details->dependencies) {
    std::string& item = items.emplace_back(kNames[static_cast<std::size_t>(each.kind)]);
    if (each.kind != Dependency::Kind::kSingleton) item += fmt::format(":{}", each.number);
    if (each.task != Dependency::kEveryTask) item += fmt::format("_{}", each.task);
    if (each.delay > Duration::zero()) item += fmt::format("+{}", each.delay.count() / 60);
  }
  return fmt::format("{}", fmt::join(items, job.details->needs_any_dependency ? " or " : " and "));
}

std::string reservation_text(const Request& request, AssocId assoc, const OpenSite& open) {
  if (!request.reservation) return "its partition or QOS takes only jobs that name a reservation";
  const Reservation& reservation = open.site.reservations[*request.reservation];
  if (!slurm::may_use(reservation, assoc, open.site.associations)) {
    return fmt::format("reservation {} is for other users or accounts", reservation.name);
  }
  const Interval held = slurm::occurrence(reservation, open.now);
  const bool is_over = held.end <= open.now;
  if (reservation.is_flexible || (!is_over && held.begin <= open.now))
    return fmt::format("reservation {} leaves it too few nodes that suit it", reservation.name);
  return fmt::format("reservation {} {} at {}", reservation.name, is_over ? "ended" : "begins",
                     open.clock.format(is_over ? held.end : held.begin));
}

std::string license_text(const Request& request, const Site& site) {
  std::vector<std::string> items;
  for (const auto& [license, count] : request.licenses) {
    items.push_back(
        fmt::format("{} of {} {}", count, site.licenses[license], site.tres.name(license)));
  }
  return fmt::format("it needs {}, and too few are free", fmt::join(items, " and "));
}

std::string scarce_licenses_text(const Request& request, const TresAmounts& in_use,
                                 const Site& site) {
  std::vector<std::string> items;
  for (const auto& [license, all] : site.licenses) {
    const std::uint64_t wanted = request.licenses[license];
    if (wanted == 0 || in_use[license] + wanted <= all) continue;
    items.push_back(fmt::format("{} of {} {}, with {} in use", wanted, all, site.tres.name(license),
                                in_use[license]));
  }
  return fmt::format("it needs {}", fmt::join(items, " and "));
}

std::string scarce_resources_text(const slurm::Obstacle& obstacle, const slurm::Needs& needs,
                                  const Site& site) {
  std::vector<std::string> items;
  if (obstacle.lacks_devices) {
    const bool are_gpus = std::ranges::all_of(needs.gres, &slurm::GresNeed::is_gpu);
    std::vector<std::string_view> names;
    for (const auto& [tres, count] : needs.tres) {
      if (count > 0 && site.tres.is_gres(tres)) names.emplace_back(site.tres.name(tres));
    }
    items.push_back(are_gpus || names.empty()
                        ? "too few GPUs"
                        : fmt::format("too few of {}", fmt::join(names, ", ")));
  }
  if (obstacle.lacks_memory) items.emplace_back("too little memory");
  if (obstacle.lacks_cpus) items.emplace_back("too few CPUs");
  return fmt::format("the nodes that suit it have {} free", fmt::join(items, " and "));
}

}  // namespace

std::string reason_text(const slurm::Reason& reason, const Submission& job, const OpenSite& open) {
  const Site& site = open.site;
  const Request& request = site.requests[job.request];
  const Partition& partition = site.partitions[request.partitions.front()];
  const std::string& qos = site.qos[request.qos.front()].name;
  switch (reason.cause) {
    using enum slurm::Cause;
    case kNone: return "no scheduler has come to it yet";
    case kPriority:
      return "jobs of higher priority are waiting, and it cannot run without delaying them";
    case kResources: return "it is next in line, and too little of what it needs is free";
    case kLimit: return breach_text(reason.breach, site);
    case kLicenses: return license_text(request, site);
    case kReqNodeNotAvail:
      return "nodes that it needs are down, drained, or reserved within its time limit";
    case kBadConstraints: return misfit_text(request, partition, site);
    case kJobArrayTaskLimit:
      return fmt::format("its array may run only {} tasks at once", job.details->throttle);
    case kPartitionDown:
      return fmt::format("partition {} is down, and starts no job", partition.name);
    case kPartitionInactive: return fmt::format("partition {} takes no job", partition.name);
    case kPartitionConfig: return misfit_text(request, partition, site);
    case kPartitionTimeLimit:
      return fmt::format(
          "partition {} has MaxTime={}, and this job asks for {}", partition.name,
          format_slurm_duration(partition.max_time),
          job.time_limit == kUnlimitedTime ? "UNLIMITED" : format_slurm_duration(job.time_limit));
    case kPartitionNodeLimit:
      return fmt::format("partition {} gives a job {} to {} nodes, and this one asks for {}",
                         partition.name, std::max(partition.min_nodes, 1U),
                         std::min(partition.max_nodes, node_count(partition.nodes)),
                         request.min_nodes);
    case kMaxMemPerLimit: return "it asks for more memory than MaxMemPerNode";
    case kAccountNotAllowed:
      return fmt::format("partition {} is closed to account {}", partition.name,
                         site.associations.account_of(job.assoc));
    case kGroupNotAllowed:
      return fmt::format("partition {} has AllowGroups={}, and its user is not known to be in one",
                         partition.name, fmt::join(partition.groups, ","));
    case kQosNotAllowed:
      return fmt::format("partition {} is closed to QOS {}", partition.name, qos);
    case kInvalidQos: return fmt::format("its association may not use QOS {}", qos);
    case kInvalidAccount: return "the site has no association for its user and account";
    case kReservation: return reservation_text(request, job.assoc, open);
    case kBeginTime: return "it may not begin before " + open.clock.format(job.begin);
    case kDependency: return "it waits for " + dependency_text(job);
    case kDependencyNeverSatisfied:
      return dependency_text(job) + " can no longer be met; cancel the job or change that";
    case kJobHeldUser:
      return fmt::format("its owner holds it; `scontrol release {}` lets it go", job.number);
    case kJobHeldAdmin: return "an administrator holds it, and only one can release it";
    case kDeadline:
      return fmt::format("it cannot end by its deadline, {}, so the controller does not keep it",
                         open.clock.format(job.details->deadline));
    case kArrayTooLarge:
      return job.tasks.back() >= open.config.max_array_size
                 ? fmt::format("an index must be below MaxArraySize={}", open.config.max_array_size)
                 : fmt::format("the site has max_array_tasks={}, and this array has {}",
                               open.config.max_array_tasks, job.tasks.size());
    case kQueueFull:
      return fmt::format("the site has MaxJobCount={}, and the controller holds too many jobs",
                         open.config.max_job_count);
    case kBlocked: return "its controller keeps it out of the queue";
  }
  return {};
}

std::string obstacle_text(const slurm::Obstacle& obstacle, const slurm::Needs& needs,
                          const OpenSite& open) {
  const Site& site = open.site;
  switch (obstacle.kind) {
    using enum slurm::Obstacle::Kind;
    case kOtherJobs: return "there is room for it, but jobs of higher priority need those nodes";
    case kLicenses: return scarce_licenses_text(*needs.request, obstacle.licenses_in_use, site);
    case kReservation: {
      const Reservation& reservation =
          site.reservations[obstacle.reservation.value_or(ReservationId{})];
      const Interval held = slurm::occurrence(reservation, open.now);
      return held.begin <= open.now
                 ? fmt::format("reservation {} holds nodes that it needs until {}",
                               reservation.name, open.clock.format(held.end))
                 : fmt::format("its time limit runs into reservation {}, from {} to {}",
                               reservation.name, open.clock.format(held.begin),
                               open.clock.format(held.end));
    }
    case kNodesOutOfService: return "nodes that it needs are down or drained";
    case kOtherUsers:
      return "the nodes with room for it run other users' jobs, and it or they are exclusive to "
             "one user";
    case kSharing:
      return "the rules of OverSubscribe keep it from the jobs that are on its nodes, or their "
             "cores are full";
    case kCpuCap:
      return fmt::format("CPUs are free, but its partition's jobs may have only MaxCPUsPerNode={}",
                         needs.max_cpus_per_node);
    case kIdleNodes:
      return fmt::format("it takes whole nodes, and too few that suit it are idle ({})",
                         obstacle.idle_nodes);
    case kSocket:
      return "GPUs are free, but too few CPUs on their socket, to which the job is bound";
    case kShape: return "enough is free in sum, but not on nodes that it can be given together";
    case kResources: return scarce_resources_text(obstacle, needs, site);
  }
  return {};
}

std::string shown_reason(const slurm::Reason& reason, const CapturedJob& job,
                         const TresCatalog& catalog) {
  const std::string& captured = job.answers.reason;
  if (!job.defect.empty()) return captured.empty() ? "None" : printable(captured);
  const bool keeps_its_own =
      reason.cause == slurm::Cause::kJobHeldAdmin && !captured.empty() && captured != "None";
  return keeps_its_own ? captured : reason_name(reason, catalog);
}

std::string_view no_plan_text(const slurm::Prospect& prospect, const Request& request,
                              bool plans_every_job) {
  if (prospect.is_deep && !plans_every_job)
    return "it is further back than backfill plans; --all-jobs plans that far";
  return request.max_switches > 0
             ? "no slot fits it within its --switches; once its wait for them is over, any will do"
             : "no slot fits it, however far ahead";
}

}  // namespace fairwarp
