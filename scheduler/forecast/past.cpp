#include "scheduler/forecast/past.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/site/association_index.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/starting_state.hpp"
#include "scheduler/slurm/simulated/starting_usage.hpp"

namespace fairwarp::forecast {
namespace {

// The weight of each of a person's last jobs among the run times that are drawn.
constexpr std::size_t kJobsRecalled = 40;
constexpr double kEachJobBack = 0.9;
constexpr double kOtherLimit = 0.15;
constexpr double kOtherSize = 0.3;
/// That of any time up to the limit, which is all that a newcomer has.
constexpr double kAnyRunTime = 0.05;

/// From here on a limit says nothing of the run time.
constexpr Duration kNoRealLimit = std::chrono::days{365};
/// So far back LSF and Maui are told what has run.
constexpr Duration kUsageRecalled = std::chrono::days{28};

bool is_open(const Workload& history, JobId job) {
  return history.record &&
         std::ranges::binary_search(history.record->open_jobs,
                                    std::pair(history.jobs.number[job], history.jobs.task[job]));
}

/// When the job left the machine or the queue, or kNever.
Instant recorded_end(const Workload& history, JobId job) {
  const JobTable& jobs = history.jobs;
  if (is_open(history, job)) return kNever;
  const Instant start = jobs.recorded_start[job];
  return start == kNever ? jobs.details_of(job).cancel : start + jobs.run_time[job];
}

Duration scaled(Duration time, double factor) {
  return Duration{std::llround(static_cast<double>(time.count()) * factor)};
}

/// Those of `jobs`, which are in the order of `times`, whose time has come by `at`.
std::span<const JobId> up_to(std::span<const JobId> jobs, const Column<JobId, Instant>& times,
                             Instant at) {
  return {jobs.begin(),
          std::ranges::upper_bound(jobs, at, {}, [&](JobId job) { return times[job]; })};
}

/// What is left of each.
std::vector<Outage> outages_under_way(const Workload& history, Instant at) {
  std::vector<Outage> outages;
  for (const Outage& outage : history.outages) {
    if (outage.during.begin <= at && at < outage.during.end)
      outages.push_back({outage.nodes, {at, outage.during.end}});
  }
  return outages;
}

}  // namespace

Instant end_of_history(const Workload& history) {
  Instant last = std::ranges::max(history.jobs.submit);
  if (!history.record || history.record->open_jobs.empty()) return last;
  for (std::uint32_t i = 0; i < history.jobs.size(); ++i) {
    for (const Instant time :
         {history.jobs.recorded_start[JobId{i}], recorded_end(history, JobId{i})}) {
      if (time != kNever) last = std::max(last, time);
    }
  }
  return last;
}

Past::Past(Workload history, const Scenario& scenario, Instant now)
    : history_(std::move(history)), scenario_(scenario) {
  const AssociationTree& tree = history_.site.associations;
  const AssociationIndex names(tree);
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    const std::span<const AssocId> own = names.of_user(tree.name(AssocId{i}));
    people_.push_back(own.empty() ? AssocId{i} : own.front());
  }
  started_.resize(tree.size());
  ended_.resize(tree.size());
  index_jobs(now);
}

void Past::index_jobs(Instant now) {
  const auto known = [&](Instant time) {
    if (time > now) return kNever;
    known_until_ = std::max(known_until_, time);
    return time;
  };
  for (std::uint32_t i = 0; i < jobs().size(); ++i) {
    const JobId job{i};
    const Person who = person(jobs().assoc[job]);
    const Instant end = recorded_end(history_, job);
    const bool is_submitted = known(jobs().submit[job]) != kNever;
    starts_.push_back(known(jobs().recorded_start[job]));
    ends_.push_back(known(end));
    if (is_submitted) arrivals_.push_back(job);
    if (starts_.back() != kNever) started_[who].push_back(job);
    // A row that has a run time but no start is in no queue, yet shows what arrives and how long it
    // runs.
    const bool is_undated = end == kNever && !is_open(history_, job);
    if (is_undated) ends_.back() = jobs().submit[job];
    if (is_undated ? is_submitted : starts_.back() != kNever && ends_.back() != kNever)
      ended_[who].push_back(job);
  }
  const auto sort_by = [](std::vector<JobId>& rows, const Column<JobId, Instant>& times) {
    std::ranges::stable_sort(rows, {}, [&](JobId job) { return times[job]; });
  };
  sort_by(arrivals_, jobs().eligible);
  for (std::vector<JobId>& rows : started_) sort_by(rows, starts_);
  for (std::vector<JobId>& rows : ended_) sort_by(rows, ends_);
}

Duration Past::last_wait(Person who, Instant at) const {
  const std::span<const JobId> rows = up_to(started_[who], starts_, at);
  return rows.empty() ? Duration{0} : starts_[rows.back()] - jobs().eligible[rows.back()];
}

Workload Past::queue_at(Instant at, std::vector<JobId>& rows, std::optional<JobId> arrival) const {
  const bool counts_nodes = policy_kind(scenario_.policy).only_counts_nodes;
  const bool is_slurm = scenario_.policy == "slurm";
  Workload queue{.site = history_.site, .accepts_recorded_jobs = true, .warm_start = at};
  rows.clear();
  for (std::uint32_t i = 0; i < jobs().size(); ++i) {
    const JobId job{i};
    if (jobs().submit[job] > at) continue;
    if (ends_[job] > at) {
      rows.push_back(job);
    } else if (!counts_nodes && !is_slurm && starts_[job] != kNever &&
               ends_[job] > at - kUsageRecalled) {
      queue.past.add(jobs().submission(job), jobs().facts(job));
    }
  }
  const auto runs = [&](JobId job) {
    const bool is_to_come = arrival && job >= *arrival && jobs().eligible[job] == at;
    return starts_[job] <= at && !is_to_come;
  };
  if (counts_nodes) std::ranges::stable_partition(rows, runs);

  queue.jobs.reserve(rows.size());
  for (const JobId row : rows) {
    Submission job = jobs().submission(row);
    WorkloadFacts facts{.procs = jobs().procs[row], .nodes = jobs().nodes[row]};
    if (job.details->cancel != kNever) job.details.edit().cancel = kNever;
    if (runs(row)) {
      facts.recorded_start = std::min(starts_[row], at - Duration{1});
      job.time_limit = std::max(job.time_limit, at - facts.recorded_start + Duration{1});
      if (const NodeListId nodes = jobs().recorded_nodes[row]; nodes != kUnknownNodes) {
        facts.recorded_nodes = queue.node_lists.next_id();
        queue.node_lists.push_back(history_.node_lists[nodes]);
      }
    }
    facts.run_time =
        std::min(job.time_limit, std::max(kNoRealLimit, at - job.submit + Duration{2}));
    queue.jobs.add(job, facts);
  }
  if (rows.empty()) return queue;
  start_warm(queue, at);
  queue.outages = outages_under_way(history_, at);
  if (is_slurm) {
    const Record none;
    slurm::estimate_usage(queue.site, history_, history_.record ? *history_.record : none, at,
                          scenario_.version);
  }
  return queue;
}

void Past::draw_run_times(Person who, Duration limit, std::uint32_t procs, Duration elapsed,
                          Instant at, Random& random, std::span<Duration> drawn) const {
  struct Choice {
    /// With the weights of those before it.
    double weight;
    Duration run_time;
  };
  std::array<Choice, kJobsRecalled> room{};
  std::size_t count = 0;
  double total = 0;
  double recency = 1;
  const std::span<const JobId> rows = up_to(ended_[who], ends_, at);
  for (std::size_t back = 1; back <= std::min(rows.size(), kJobsRecalled);
       ++back, recency *= kEachJobBack) {
    const JobId job = rows[rows.size() - back];
    const Duration own_limit = jobs().time_limit[job];
    Duration run_time = jobs().run_time[job];
    if (own_limit != limit && std::max(own_limit, limit) < kNoRealLimit) {
      run_time = scaled(
          run_time, static_cast<double>(limit.count()) / static_cast<double>(own_limit.count()));
    }
    if (run_time <= elapsed) continue;
    total += recency * (own_limit == limit ? 1 : kOtherLimit) *
             (jobs().procs[job] == procs ? 1 : kOtherSize);
    room[count++] = {total, run_time};
  }

  const auto choices = std::span(room).first(count);
  const Duration reach =
      limit < kNoRealLimit ? limit - elapsed : std::max<Duration>(elapsed, std::chrono::days{1});
  // The draws are spread evenly over the weights, from a random first.
  double place = random.unit();
  for (Duration& run_time : drawn) {
    place = std::fmod(place + 1 / static_cast<double>(drawn.size()), 1);
    const auto choice =
        std::ranges::upper_bound(choices, place * (total + kAnyRunTime), {}, &Choice::weight);
    run_time = choice != choices.end() ? choice->run_time : elapsed + scaled(reach, random.unit());
    run_time = std::clamp(run_time, elapsed + Duration{1}, std::max(limit, elapsed + Duration{1}));
  }
}

}  // namespace fairwarp::forecast
