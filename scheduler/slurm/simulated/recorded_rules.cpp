#include "scheduler/slurm/simulated/recorded_rules.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "host/text/words.hpp"
#include "scheduler/slurm/controller/refusal.hpp"
#include "scheduler/slurm/simulated/as_captured.hpp"
#include "scheduler/slurm/simulated/job_keys.hpp"

namespace fairwarp::slurm {
namespace {

/// Each round removes one obstacle from every job, and no job can meet more.
constexpr int kMostRounds = 32;

void admit(AccessList& list, const std::string& name) {
  if (!list.allowed.empty()) return list.allowed.push_back(name);
  // If the name is not there, an account above it is.
  if (std::erase(list.denied, name) == 0) list.denied.clear();
}

/// A limit of 0 says that the user or the QOS has been closed since, and so does a budget that
/// is too small for one job.
void ease(const Breach& breach, Site& site) {
  const OwnedLimit& limit = breach.limit;
  Limits& limits =
      limit.qos ? site.qos[*limit.qos].limits : site.associations.edit_rules(limit.assoc).limits;
  const std::optional<std::uint64_t> value = limits.find(limit.kind, limit.tres);
  if (!value) return;
  const Measure measure = measure_of(limit.kind);
  const bool is_budget = measure == Measure::kWallUsed || measure == Measure::kTresMinutesUsed;
  if (limit.value == 0 || is_budget || limit.kind == LimitKind::kMinTres)
    return limits.unset(limit.kind, limit.tres);
  const auto wanted = static_cast<std::uint64_t>(std::min(std::ceil(breach.wanted), 0x1p62));
  limits.set({limit.kind, limit.tres, std::max(*value, wanted)});
}

/// Leaves out of a request the likeliest reason that no nodes suit it. Returns whether any was
/// left.
bool loosen(Request& request, std::uint32_t held_nodes, const Site& site) {
  const NodeList& members = site.partitions[request.partitions.front()].nodes;
  std::uint64_t most_memory = 0;
  for_each_node(members, [&](NodeId node) {
    most_memory = std::max(most_memory, site.nodes.kind_of(node).memory);
  });
  const std::uint32_t nodes = std::clamp(held_nodes, 1U, std::max(node_count(members), 1U));
  const Memory all_memory{Memory::Per::kNode, 0};
  const std::uint64_t times =
      request.memory.per == Memory::Per::kCpu ? (request.cpus + nodes - 1) / nodes : 1;
  if (request.memory.mib > most_memory / std::max<std::uint64_t>(times, 1)) {
    request.memory = all_memory;
    return true;
  }

  Request plain{.partitions = request.partitions,
                .qos = request.qos,
                .reservation = request.reservation,
                .min_nodes = nodes,
                .cpus = std::max(request.cpus, nodes),
                .counts_tasks = true,
                .names_cpus_per_task = true,
                .memory = request.memory,
                .gres_per_node = request.gres_per_node,
                .gres_per_job = request.gres_per_job,
                .memory_per_gpu = request.memory_per_gpu,
                .licenses = request.licenses,
                .is_exclusive = request.is_exclusive};
  const Request whole{.partitions = request.partitions,
                      .qos = request.qos,
                      .reservation = request.reservation,
                      .min_nodes = nodes,
                      .max_nodes = nodes,
                      .cpus = nodes,
                      .memory = all_memory,
                      .is_exclusive = true};
  if (request == whole) return false;
  if (plain == request) plain.licenses.clear();
  if (plain == request) {
    plain.gres_per_node.clear();
    plain.gres_per_job.clear();
  }
  request = plain == request ? whole : plain;
  return true;
}

/// Jobs that the site judges alike.
struct Alike {
  std::vector<JobId> rows;
  /// The first that was in their way.
  std::string obstacle;
};

class Admission {
 public:
  explicit Admission(Workload& workload) : site_(workload.site), jobs_(workload.jobs) {
    absl::flat_hash_map<std::tuple<AssocId, RequestId, std::int64_t>, std::size_t> places;
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      const JobId job{i};
      if (jobs_.recorded_start[job] == kNever) continue;
      const auto [place, is_new] = places.try_emplace(
          {jobs_.assoc[job], jobs_.request[job], jobs_.time_limit[job].count()}, all_.size());
      if (is_new) all_.emplace_back();
      all_[place->second].rows.push_back(job);
    }
  }

  /// Returns whether anything has changed. After the first round only the jobs that met an obstacle
  /// are left.
  bool run_round(Controller controller) {
    bool has_changed = false;
    for (Alike& alike : all_) {
      WaitingJob job =
          controller.draft(key_of(alike.rows.front()), jobs_.submission(alike.rows.front()));
      const std::vector<Entry> entries = controller.draft_entries(job);
      const auto [entry, reason] = lasting_obstacle(controller, entries);
      if (!reason || !remove(reason, *entry, alike)) continue;
      if (alike.obstacle.empty()) alike.obstacle = reason_name(reason, site_.tres);
      has_changed = true;
    }
    std::erase_if(all_, [](const Alike& alike) { return alike.obstacle.empty(); });
    return has_changed;
  }

  void report(const Notify& notify) const {
    std::map<std::string, std::size_t> counts;
    std::size_t total = 0;
    for (const Alike& alike : all_) {
      counts[alike.obstacle] += alike.rows.size();
      total += alike.rows.size();
    }
    if (total == 0) return;
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [obstacle, count] : counts)
      parts.push_back(fmt::format("{} {}", count, obstacle));
    notify(fmt::format(
        "jobs that ran, but that the site as captured would refuse, are let run as the record "
        "shows: {} of {} ({})",
        total, jobs_.size(), fmt::join(parts, ", ")));
  }

 private:
  bool remove(const Reason& reason, const Entry& entry, const Alike& alike) {
    const Submission& job = entry.job->submission;
    const Request& request = *entry.needs->request;
    Partition& partition = site_.partitions[entry.partition()];
    AssociationTree& tree = site_.associations;
    switch (reason.cause) {
      case Cause::kLimit: ease(reason.breach, site_); break;
      case Cause::kPartitionDown:
      case Cause::kPartitionInactive: partition.state = PartitionState::kUp; break;
      case Cause::kPartitionConfig: return change_request(alike);
      case Cause::kPartitionTimeLimit:
        if (!partition.default_time) partition.default_time = partition.max_time;
        partition.max_time = std::max(partition.max_time, job.time_limit);
        break;
      case Cause::kPartitionNodeLimit:
        if (entry.needs->min_nodes > node_count(partition.nodes)) return change_request(alike);
        partition.max_nodes = std::max(partition.max_nodes, entry.needs->min_nodes);
        partition.min_nodes = std::min(partition.min_nodes, request.max_nodes);
        break;
      case Cause::kMaxMemPerLimit: partition.max_memory = {Memory::Per::kNode, 0}; break;
      case Cause::kAccountNotAllowed:
        admit(partition.accounts, lower_case(tree.account_of(job.assoc)));
        break;
      case Cause::kGroupNotAllowed: partition.group_members.insert(tree.name(job.assoc)); break;
      case Cause::kQosNotAllowed: admit(partition.qos_access, site_.qos[entry.qos].name); break;
      case Cause::kReservation:
        partition.requires_reservation = site_.qos[entry.qos].requires_reservation = false;
        if (request.reservation) {
          site_.reservations[*request.reservation].users.clear();
          site_.reservations[*request.reservation].accounts.clear();
        }
        break;
      case Cause::kBadConstraints: return change_request(alike);
      default: return false;
    }
    return true;
  }

  bool change_request(const Alike& alike) {
    Request request = site_.requests[jobs_.request[alike.rows.front()]];
    if (!loosen(request, jobs_.nodes[alike.rows.front()], site_)) return false;
    const RequestId id = site_.requests.add(request);
    for (const JobId job : alike.rows) jobs_.request[job] = id;
    return true;
  }

  Site& site_;
  JobTable& jobs_;
  std::vector<Alike> all_;
};

/// `jobs` are by their recorded starts, the latest first. The result is 0 if none ran into it.
Instant after_last_start_into(const Reservation& reservation, std::span<const JobId> jobs,
                              const Workload& workload) {
  const JobTable& table = workload.jobs;
  const Site& site = workload.site;
  const NodeSet reserved = NodeSet::of(site.nodes.size(), reservation.nodes);
  const auto is_too_late = [&](JobId job) {
    return table.recorded_start[job] >= reservation.during.end;
  };
  for (const JobId job : std::span(std::ranges::partition_point(jobs, is_too_late), jobs.end())) {
    const Instant start = table.recorded_start[job];
    if (reservation.during.begin - start >= table.time_limit[job]) continue;
    const NodeList& ran_on = workload.node_lists[table.recorded_nodes[job]];
    const NodeList& members =
        site.partitions[site.requests[table.request[job]].partitions.front()].nodes;
    const bool had_some = ran_on.empty()
                              ? node_count(members) - reserved.count_in(members) < table.nodes[job]
                              : reserved.count_in(ran_on) > 0;
    if (had_some) return start + Duration{1};
  }
  return {};
}

}  // namespace

void admit_recorded_jobs(Workload& workload, std::string_view version, const Notify& notify) {
  Admission admission(workload);
  for (int round = 0; round < kMostRounds; ++round) {
    if (!admission.run_round(controller_as_captured(workload.site, version))) break;
  }
  admission.report(notify);
}

void date_reservations(Workload& workload, const Notify& notify) {
  const JobTable& jobs = workload.jobs;
  Site& site = workload.site;
  if (site.reservations.empty()) return;
  std::vector<JobId> outsiders;
  Column<ReservationId, Instant> first_named(site.reservations.size(), kNever);
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    if (const std::optional<ReservationId> own = site.requests[jobs.request[job]].reservation) {
      first_named[*own] = std::min(first_named[*own], jobs.submit[job]);
    } else if (jobs.recorded_start[job] != kNever) {
      outsiders.push_back(job);
    }
  }
  std::ranges::sort(outsiders, std::greater{}, [&](JobId job) { return jobs.recorded_start[job]; });
  std::size_t late = 0;
  for (std::uint32_t i = 0; i < site.reservations.size(); ++i) {
    Reservation& reservation = site.reservations[ReservationId{i}];
    if (reservation.period != Duration::zero()) continue;
    reservation.made = std::min(after_last_start_into(reservation, outsiders, workload),
                                first_named[ReservationId{i}]);
    late += reservation.made > jobs.submit.front() ? 1 : 0;
  }
  if (late == 0) return;
  notify(
      fmt::format("reservations that recorded jobs ran into are taken to have been made after "
                  "those started: {}",
                  late));
}

void release_by_rules(JobTable& jobs, Instant from) {
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    if (jobs.eligible[job] <= from) continue;
    if (const std::optional<Duration> delay = jobs.details_of(job).begin_delay) {
      jobs.eligible[job] = std::min(jobs.eligible[job], jobs.submit[job] + *delay);
    }
  }
}

}  // namespace fairwarp::slurm
