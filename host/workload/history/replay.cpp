#include "host/workload/history/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "host/text/words.hpp"
#include "host/workload/history/flat_machine.hpp"
#include "host/workload/history/site_mapping.hpp"

namespace fairwarp {
namespace {

/// The run time of a job that would run to its limit, but has no limit.
constexpr Duration kLongestUnknownRun = std::chrono::days{365};

std::string_view why_it_cannot_run(const HistoryJob& job) {
  if (job.has_run || job.is_planned) return {};
  if (job.state == SacctState::kPending) return "pending";
  if (job.state != SacctState::kCancelled || job.times.end == kUnknownSeconds) {
    return "never_started";
  }
  return job.times.eligible >= job.times.end ? "never_eligible" : "";
}

/// Of several clusters' jobs, only the site's own belong on it.
void keep_own_cluster(History& history, const Site& site, const Notify& notify) {
  std::set<std::string> clusters;
  for (const JobOwner& owner : history.owners) clusters.insert(lower_case(owner.cluster));
  clusters.erase("");
  if (clusters.size() < 2) return;
  const std::string own = lower_case(site.setting("ClusterName"));
  if (!clusters.contains(own)) {
    return notify(fmt::format(
        "the jobs of {} clusters are run on one machine; `sacct -M` picks one", clusters.size()));
  }
  history.skip_where([&](const HistoryJob& job) {
    const std::string& cluster = history.owners[job.owner].cluster;
    return cluster.empty() || same_word(cluster, own) ? "" : "other_cluster";
  });
}

/// A job that was still running has run until the history was saved, unless Elapsed says otherwise.
void close_running_jobs(History& history, const Site& site, const Notify& notify) {
  std::int64_t saved = site.captured_at ? epoch_seconds(*site.captured_at) : 0;
  for (const HistoryJob& job : history.jobs) {
    for (const PackedSeconds time : {job.times.submit, job.times.end}) {
      if (time != kUnknownSeconds && !site.captured_at) saved = std::max<std::int64_t>(saved, time);
    }
  }
  std::size_t running = 0;
  for (HistoryJob& job : history.jobs) {
    if (!job.has_run) continue;
    running += job.state == SacctState::kRunning ? 1 : 0;
    if (job.times.elapsed != kUnknownSeconds) continue;
    job.times.elapsed =
        static_cast<PackedSeconds>(std::max<std::int64_t>(saved - job.times.start, 0));
  }
  if (running > 0) {
    notify(fmt::format("jobs that were still running run only as long as they had so far: {}",
                       running));
  }
}

Ending ending_of(SacctState state) {
  switch (state) {
    case SacctState::kFailed:
    case SacctState::kInterrupted: return Ending::kFailed;
    case SacctState::kTimeout: return Ending::kTimeout;
    case SacctState::kCancelled: return Ending::kCancelled;
    default: return Ending::kCompleted;
  }
}

/// Drops what a job waits for that is not in the workload, and names that no `singleton` goes by.
void tidy_details(History& history, const Notify& notify) {
  std::set<std::string> singletons;
  std::size_t dropped = 0;
  for (JobDetails& details : history.details) {
    dropped += std::erase_if(details.dependencies, [&](const Dependency& on) {
      if (on.kind == Dependency::Kind::kSingleton) singletons.insert(details.name);
      return on.kind != Dependency::Kind::kSingleton &&
             !std::ranges::binary_search(history.jobs, on.number, {}, &HistoryJob::number);
    });
  }
  for (JobDetails& details : history.details) {
    if (!singletons.contains(details.name)) details.name.clear();
  }
  if (dropped > 0) {
    notify(
        fmt::format("dependencies on jobs that are not in the workload are left out: {}", dropped));
  }
}

class Replay {
 public:
  Replay(History& history, const MachineRequest& machine, Workload& workload, const Notify& notify)
      : history_(history),
        site_(workload.site),
        jobs_(workload.jobs),
        makes_partitions_(site_.partitions.empty()),
        flat_(site_.nodes.size() > 0
                  ? std::nullopt
                  : std::make_optional<FlatMachine>(history, machine, site_, notify)),
        mapping_(site_, makes_partitions_),
        placements_(history.demands.size()) {}

  void run(const Notify& notify) {
    history_.skip_where([&](const HistoryJob& job) { return placement_of(job.demand).problem; });
    tidy_details(history_, notify);
    details_.reserve(history_.details.size());
    for (JobDetails& details : std::exchange(history_.details, {})) {
      details_.emplace_back(std::move(details));
    }
    jobs_.reserve(history_.jobs.size());
    for (; !history_.jobs.empty(); history_.jobs.pop_front()) add(history_.jobs.front());
    jobs_.sort();
    mapping_.report(notify);
    if (without_limit_ > 0) {
      notify(
          fmt::format("jobs with no known time limit are given their run time as limit: {} of {}",
                      without_limit_, jobs_.size()));
    }
  }

 private:
  /// A demand on the site.
  struct Placement {
    /// The reason to skip its jobs, or empty.
    std::string_view problem;
    Request request;
    std::uint32_t nodes = 1;
    /// The request with the QOS of the last job that had it.
    std::optional<RequestId> id;
  };

  struct Charge {
    AssocId assoc;
    RequestId request;
  };

  Placement& placement_of(DemandId id) {
    std::optional<Placement>& known = placements_[id];
    if (known) return *known;
    const Demand& demand = history_.demands[id];
    Placement& placement = known.emplace();
    std::vector<PartitionId> partitions = mapping_.partitions_of(demand);
    if (partitions.empty()) return placement = {"unknown_partition"};
    if (flat_) {
      placement.request = flat_->request_for(demand);
      placement.request.partitions = std::move(partitions);
    } else {
      placement.request = mapping_.request_for(demand, std::move(partitions));
    }
    placement.nodes = !flat_ && demand.held_nodes > 0 ? demand.held_nodes
                                                      : mapping_.whole_nodes(placement.request);
    if (placement.nodes > site_.nodes.size()) placement.problem = "larger_than_machine";
    return placement;
  }

  Charge charge_of(const HistoryJob& job, Placement& placement) {
    const auto [known, is_new] = charges_.try_emplace({job.owner, job.demand});
    if (!is_new) return known->second;
    const JobOwner& owner = history_.owners[job.owner];
    const AssocId assoc =
        mapping_.association_of(owner.user, owner.account, placement.request.partitions.front());
    std::vector<QosId> qos =
        mapping_.qos_of(history_.demands[job.demand].qos, assoc, !job.is_planned);
    if (!placement.id || qos != placement.request.qos) {
      placement.request.qos = std::move(qos);
      placement.id = site_.requests.add(placement.request);
    }
    return known->second = {assoc, *placement.id};
  }

  /// `least` is how long the job is known to have been able to run.
  Duration limit_of(const HistoryJob& job, const Partition& partition, Duration least) {
    using enum HistoryJob::Limit;
    if (job.limit == kGiven) return Duration{job.limit_seconds};
    if (job.limit == kUnlimited) return kUnlimitedTime;
    if (makes_partitions_) {
      ++without_limit_;
      return std::chrono::ceil<std::chrono::minutes>(std::max(least, Duration{1}));
    }
    const Duration usual = partition.default_time.value_or(partition.max_time);
    const bool has_usual = job.limit == kUnknown && (!job.has_run || least <= usual);
    return std::max(has_usual ? usual : partition.max_time, Duration{1});
  }

  /// A row shows only one of its user's groups, but AllowGroups has let in a job that ran.
  void note_group_member(const HistoryJob& job, const Request& request) {
    const auto is_open = [&](PartitionId id) { return site_.partitions[id].groups.empty(); };
    if (std::ranges::any_of(request.partitions, is_open)) return;
    for (const PartitionId id : request.partitions) {
      site_.partitions[id].group_members.insert(history_.owners[job.owner].user);
    }
  }

  void add(const HistoryJob& job) {
    Placement& placement = placement_of(job.demand);
    const Charge charge = charge_of(job, placement);
    const JobTimes& times = job.times;
    const bool has_length = job.has_run || (job.is_planned && times.elapsed != kUnknownSeconds);
    const Duration waited{job.is_planned || job.has_run ? 0 : times.end - times.eligible};
    const Duration length = has_length ? Duration{times.elapsed} : kLongestUnknownRun;
    const Duration limit = limit_of(job, site_.partitions[placement.request.partitions.front()],
                                    has_length ? length : waited);
    row_.number = job.number;
    row_.tasks.clear();
    if (job.task != kNoTask) row_.tasks.push_back(job.task);
    row_.assoc = charge.assoc;
    row_.request = charge.request;
    row_.time_limit = limit;
    row_.submit = at_second(times.submit);
    row_.begin = at_second(times.eligible == kUnknownSeconds ? 0 : times.eligible);
    row_.details = details_[job.details];
    if (const std::optional<Component>& component = row_.details->component) {
      // The components are submitted as one, though their records may be a second apart.
      if (std::exchange(leader_, component->leader) != component->leader)
        leader_submit_ = row_.submit;
      if (std::chrono::abs(row_.submit - leader_submit_) < std::chrono::minutes{1}) {
        row_.submit = std::min(row_.submit, leader_submit_);
      }
    }
    if (job.has_run) note_group_member(job, placement.request);
    if (!job.has_run && !job.is_planned) row_.details.edit().cancel = at_second(times.end);
    if (row_.details->time_min > limit) row_.details.edit().time_min = limit;

    WorkloadFacts facts{.run_time = std::clamp(length, Duration{1}, limit),
                        .procs = history_.demands[job.demand].size.cpus,
                        .nodes = placement.nodes,
                        .ending = ending_of(job.state),
                        .busy_cpus = job.busy_cpus};
    if (length > limit && facts.ending == Ending::kCompleted) facts.ending = Ending::kTimeout;
    if (job.has_run && times.start != kUnknownSeconds) {
      facts.recorded_start = at_second(std::max(times.start, times.submit));
      row_.begin = std::min(row_.begin, facts.recorded_start);
    }
    jobs_.add(row_, facts);
  }

  History& history_;
  Site& site_;
  JobTable& jobs_;
  bool makes_partitions_;
  std::optional<FlatMachine> flat_;
  SiteMapping mapping_;
  Column<DemandId, std::optional<Placement>> placements_;
  absl::flat_hash_map<std::pair<OwnerId, DemandId>, Charge> charges_;
  /// The history's, in the form that the table shares.
  Column<DetailsId, SharedDetails> details_;
  /// It is used again for each job, so that an array's tasks allocate nothing.
  Submission row_;
  std::size_t without_limit_ = 0;
  /// Of the last heterogeneous job.
  std::optional<std::int64_t> leader_;
  Instant leader_submit_;
};

}  // namespace

void replay_history(History& history, const MachineRequest& machine, Workload& workload,
                    const Notify& notify) {
  if (history.jobs.empty() && history.skipped.size() == 1 && history.skipped.contains("step")) {
    notify("every JobID has a point, which marks a step; has a program saved job 12 as 12.0?");
  }
  keep_own_cluster(history, workload.site, notify);
  history.merge_repeated_rows();
  close_running_jobs(history, workload.site, notify);
  history.skip_where(why_it_cannot_run);
  if (!history.jobs.empty()) Replay(history, machine, workload, notify).run(notify);
  workload.records = history.records;
  workload.skipped = {history.skipped.begin(), history.skipped.end()};
}

}  // namespace fairwarp
