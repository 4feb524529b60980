#include "host/workload/history/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "host/text/words.hpp"
#include "host/workload/history/flat_machine.hpp"
#include "host/workload/history/like_jobs.hpp"
#include "host/workload/history/recorded_nodes.hpp"
#include "host/workload/history/releases.hpp"
#include "host/workload/history/site_mapping.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

/// The run time of a job that would run to its limit, but has no limit.
constexpr Duration kLongestUnknownRun = std::chrono::days{365};

std::string_view why_it_cannot_run(const HistoryJob& job) {
  if (job.has_run || job.is_planned) return {};
  if (job.state == SacctState::kPending)
    return job.times.eligible == kUnknownSeconds ? "pending" : "";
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
/// One that still waited for other jobs was not eligible before then.
void close_open_jobs(History& history, const Site& site, const Notify& notify) {
  std::int64_t saved = site.captured_at ? epoch_seconds(*site.captured_at) : 0;
  for (const HistoryJob& job : history.jobs) {
    for (const PackedSeconds time : {job.times.submit, job.times.end}) {
      if (time != kUnknownSeconds && !site.captured_at) saved = std::max<std::int64_t>(saved, time);
    }
  }
  std::size_t running = 0;
  for (HistoryJob& job : history.jobs) {
    const bool waits_for_others =
        job.delay == HistoryJob::Delay::kThrottle || job.delay == HistoryJob::Delay::kDependency;
    if (job.state == SacctState::kPending && waits_for_others &&
        job.times.eligible == kUnknownSeconds)
      job.times.eligible =
          static_cast<PackedSeconds>(std::max<std::int64_t>(saved, job.times.submit));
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

/// sacct lists the jobs that were there at any time in its period. So a history that begins on a
/// busy cluster has jobs that had long been running when the first one ends. Of those that had run
/// for the median time, a whole history would by then have seen about half end.
std::optional<Instant> begin_of_period(const History& history) {
  constexpr std::ptrdiff_t kTellingJobs = 10;
  std::int64_t first_end = kUnknownSeconds;
  std::vector<PackedSeconds> lengths;
  for (const HistoryJob& job : history.jobs) {
    if (!job.has_run || job.state == SacctState::kRunning) continue;
    first_end = std::min(first_end, std::int64_t{job.times.start} + job.times.elapsed);
    lengths.push_back(job.times.elapsed);
  }
  if (lengths.empty()) return std::nullopt;
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, median);
  const auto has_long_run = [&](const HistoryJob& job) {
    return job.has_run && job.times.start + 2 * std::int64_t{*median} < first_end;
  };
  const bool is_cut = std::ranges::count_if(history.jobs, has_long_run) >= kTellingJobs;
  return is_cut ? std::optional(at_second(first_end - 1)) : std::nullopt;
}

/// With the default AccountingStorageTRES, sacct shows no job's GPUs.
void note_untracked_gpus(const Site& site, const Notify& notify) {
  const std::optional<TresId> gpu = site.tres.find("gres/gpu");
  const auto has_gpus = [&](const NodeKind& kind) {
    return std::ranges::any_of(
        kind.gres, [&](const auto& each) { return site.tres.untyped(each.tres) == gpu; });
  };
  if (site.has_settings && std::ranges::any_of(site.nodes.kinds, has_gpus) &&
      lower_case(site.setting("AccountingStorageTRES")).find("gres/gpu") == std::string::npos) {
    notify(
        "the site has GPUs, but AccountingStorageTRES lacks gres/gpu, so the history shows them "
        "only where SubmitLine does, and waits for GPUs cannot be replayed");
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

/// The workload's site has its nodes.
RecordedPartitions take_nodes(const History& history, Workload& workload, const Notify& notify) {
  workload.node_lists = find_recorded_nodes(history, workload.site.nodes);
  revive_recorded_nodes(history, workload, notify);
  return find_recorded_partitions(history, workload);
}

/// What is taken for a value that a row lacks or that cannot stand.
enum class Assumption : std::uint8_t {
  kRunTimeAsLimit,
  kPartitionsLimit,
  kCutAtLimit,
  kCpus,
  kMemory,
  kPartition,
  kQos,
  kUser,
};

constexpr auto kAssumptions = std::to_array<std::string_view>({
    "jobs with no known time limit are given their run time as limit",
    "jobs with no known time limit are given that of their partition",
    "jobs that ran over their time limit are cut at it",
    "jobs with no count of CPUs, as in NCPUS or ReqCPUS, are given one on each node",
    "jobs whose memory is not known are given the site's default",
    "jobs with no partition are put in the default one",
    "jobs with no QOS are given their association's default",
    "jobs with no user are all given to `unknown`",
});

class Replay {
 public:
  Replay(History& history, const MachineRequest& machine, Workload& workload, const Notify& notify)
      : history_(history),
        site_(workload.site),
        jobs_(workload.jobs),
        record_(workload.record),
        makes_partitions_(site_.partitions.empty()),
        flat_(site_.nodes.size() > 0
                  ? std::nullopt
                  : std::make_optional<FlatMachine>(history, machine, site_, notify)),
        mapping_(site_, makes_partitions_, take_nodes(history, workload, notify)),
        placements_(history.demands.size()) {}

  void run(const Notify& notify, const Notify& of_open_jobs) {
    history_.skip_where([&](const HistoryJob& job) { return placement_of(job.demand).problem; });
    const auto waiting =
        std::ranges::count(history_.jobs, SacctState::kPending, &HistoryJob::state);
    find_releases(history_, notify);
    tidy_details(history_, notify);
    like_jobs_.emplace(history_);
    details_.reserve(history_.details.size());
    for (JobDetails& details : std::exchange(history_.details, {})) {
      details_.emplace_back(std::move(details));
    }
    jobs_.reserve(history_.jobs.size());
    for (; !history_.jobs.empty(); history_.jobs.pop_front()) add(history_.jobs.front(), jobs_);
    jobs_.sort();
    mapping_.report(notify);
    for (std::size_t i = 0; i < kAssumptions.size(); ++i) {
      if (assumed_[i] > 0)
        notify(fmt::format("{}: {} of {}", kAssumptions[i], assumed_[i], jobs_.size()));
    }
    if (waiting > 0) {
      of_open_jobs(
          fmt::format("jobs that were still waiting count as demand, and run as long as like jobs "
                      "did: {} of {}",
                      waiting, jobs_.size()));
    }
    if (record_) add_other_runs(record_->other_runs);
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
    std::vector<QosId> qos = mapping_.qos_of(history_.demands[job.demand].qos, assoc,
                                             placement.request.partitions.front(), !job.is_planned);
    if (!placement.id || qos != placement.request.qos) {
      placement.request.qos = std::move(qos);
      placement.id = site_.requests.add(placement.request);
    }
    return known->second = {assoc, *placement.id};
  }

  void assume(Assumption what, bool holds = true) {
    assumed_[static_cast<std::size_t>(what)] += holds ? 1 : 0;
  }

  /// A submission to be made leaves these out on purpose.
  void count_missing_values(const HistoryJob& job) {
    using enum Assumption;
    if (job.is_planned) return;
    const Demand& demand = history_.demands[job.demand];
    assume(kCpus, !demand.counts_cpus);
    assume(kMemory, counts_memory_ && demand.size.memory.per == Memory::Per::kUnset &&
                        demand.size.memory_per_gpu == 0);
    assume(kPartition, demand.partition.empty() && site_.partitions.size() > 1);
    assume(kQos, demand.qos.empty() && has_several_qos_);
    assume(kUser, history_.owners[job.owner].user.empty());
  }

  /// Reservations of one name may follow one another. A job has the one in which it ran.
  RequestId in_own_reservation(const HistoryJob& job, RequestId id) {
    const std::optional<ReservationId> named = site_.requests[id].reservation;
    if (!named) return id;
    const Instant time = at_second(job.has_run ? job.times.start : job.times.submit);
    ReservationId own = *named;
    for (std::uint32_t i = 0; i < site_.reservations.size(); ++i) {
      const Reservation& other = site_.reservations[ReservationId{i}];
      const Instant own_end = site_.reservations[own].during.end;
      if (other.name == site_.reservations[own].name && other.during.end > time &&
          (own_end <= time || other.during.end < own_end)) {
        own = ReservationId{i};
      }
    }
    if (own == *named) return id;
    Request request = site_.requests[id];
    request.reservation = own;
    return site_.requests.add(request);
  }

  /// Before it is cut at the job's limit.
  std::optional<Duration> length_of(const HistoryJob& job) const {
    if (job.has_run || (job.is_planned && job.times.elapsed != kUnknownSeconds)) {
      return Duration{job.times.elapsed};
    }
    return job.is_planned ? std::nullopt : known_value(like_jobs_).run_time_for(job);
  }

  /// `least` is how long the job is known to have been able to run.
  Duration limit_of(const HistoryJob& job, const Partition& partition, Duration least) {
    using enum HistoryJob::Limit;
    if (job.limit == kGiven) return Duration{job.limit_seconds};
    if (job.limit == kUnlimited) return kUnlimitedTime;
    if (makes_partitions_) {
      assume(Assumption::kRunTimeAsLimit);
      return std::chrono::ceil<std::chrono::minutes>(std::max(least, Duration{1}));
    }
    assume(Assumption::kPartitionsLimit, job.limit == kUnknown && !job.is_planned);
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

  void add_other_runs(JobTable& runs) {
    for (const HistoryJob& run : history_.other_runs) {
      const bool is_timed =
          run.times.start != kUnknownSeconds && run.times.elapsed != kUnknownSeconds;
      if (!is_timed || !placement_of(run.demand).problem.empty()) continue;
      add(run, runs);
      if (run.state == SacctState::kInterrupted) runs.ending.back() = Ending::kRequeued;
    }
  }

  void add(const HistoryJob& job, JobTable& table) {
    Placement& placement = placement_of(job.demand);
    const Charge charge = charge_of(job, placement);
    const JobTimes& times = job.times;
    const bool is_withdrawn = !job.has_run && !job.is_planned && job.state != SacctState::kPending;
    const std::optional<Duration> known_length = length_of(job);
    const Duration length = known_length.value_or(kLongestUnknownRun);
    const Duration limit = limit_of(job, site_.partitions[placement.request.partitions.front()],
                                    known_length.value_or(Duration{0}));
    count_missing_values(job);
    row_.number = job.number;
    row_.tasks.clear();
    if (job.task != kNoTask) row_.tasks.push_back(job.task);
    row_.assoc = charge.assoc;
    row_.request = in_own_reservation(job, charge.request);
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
    if (is_withdrawn) row_.details.edit().cancel = at_second(times.end);
    if (row_.details->time_min > limit) row_.details.edit().time_min = limit;

    WorkloadFacts facts{.run_time = std::clamp(length, Duration{1}, limit),
                        .procs = history_.demands[job.demand].size.cpus,
                        .nodes = placement.nodes,
                        .ending = ending_of(job.state),
                        .busy_cpus = job.busy_cpus,
                        .recorded_nodes = job.nodes,
                        .watts = job.watts};
    if (length > limit && facts.ending == Ending::kCompleted) facts.ending = Ending::kTimeout;
    assume(Assumption::kCutAtLimit, job.has_run && length > limit);
    if (job.has_run && times.start != kUnknownSeconds) {
      facts.recorded_start = at_second(std::max(times.start, times.submit));
      row_.begin = std::min(row_.begin, facts.recorded_start);
    }
    table.add(row_, facts);
  }

  History& history_;
  Site& site_;
  JobTable& jobs_;
  std::optional<Record>& record_;
  bool makes_partitions_;
  std::optional<FlatMachine> flat_;
  SiteMapping mapping_;
  Column<DemandId, std::optional<Placement>> placements_;
  absl::flat_hash_map<std::pair<OwnerId, DemandId>, Charge> charges_;
  /// The history's, in the form that the table shares.
  Column<DetailsId, SharedDetails> details_;
  /// It is used again for each job, so that an array's tasks allocate nothing.
  Submission row_;
  std::optional<LikeJobs> like_jobs_;
  bool counts_memory_ = !flat_ && site_.has_settings;
  bool has_several_qos_ = site_.qos.size() > 1;
  std::array<std::size_t, kAssumptions.size()> assumed_{};
  /// Of the last heterogeneous job.
  std::optional<std::int64_t> leader_;
  Instant leader_submit_;
};

}  // namespace

void replay_history(History& history, const MachineRequest& machine, Workload& workload,
                    const Notify& notify, bool tells_of_open_jobs) {
  const Notify of_open_jobs = tells_of_open_jobs ? notify : say_nothing;
  if (history.jobs.empty() && history.skipped.size() == 1 && history.skipped.contains("step")) {
    notify("every JobID has a point, which marks a step; has a program saved job 12 as 12.0?");
  }
  keep_own_cluster(history, workload.site, notify);
  history.merge_repeated_rows();
  history.let_like_requests_spread();
  close_open_jobs(history, workload.site, of_open_jobs);
  const auto has_start = [](const HistoryJob& job) {
    return job.has_run && job.times.start != kUnknownSeconds;
  };
  if (std::ranges::any_of(history.jobs, has_start)) {
    workload.record = Record{begin_of_period(history)};
    for (const HistoryJob& job : history.jobs) {
      if (job.state != SacctState::kRunning && job.state != SacctState::kPending) continue;
      workload.record->open_jobs.emplace_back(job.number, job.task);
    }
    std::ranges::sort(workload.record->open_jobs);
    note_untracked_gpus(workload.site, notify);
  }
  history.skip_where(why_it_cannot_run);
  if (!history.jobs.empty()) Replay(history, machine, workload, notify).run(notify, of_open_jobs);
  workload.records = history.records;
  workload.skipped = {history.skipped.begin(), history.skipped.end()};
}

}  // namespace fairwarp
