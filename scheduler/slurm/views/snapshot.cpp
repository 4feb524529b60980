#include "scheduler/slurm/views/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "host/text/input_error.hpp"
#include "kernels/arithmetic/multifactor.hpp"
#include "scheduler/slurm/controller/refusal.hpp"
#include "scheduler/slurm/jobs/captured_allocations.hpp"

namespace fairwarp::slurm {
namespace {

bool is_waiting(const CapturedJob& job) {
  return job.state == JobState::kPending && !job.is_orphan;
}

bool has_ended(const CapturedJob& job) {
  return job.state == JobState::kCompleted || job.state == JobState::kFailed;
}

/// Whether the job has a gate, or a bar in each of its partitions.
bool is_out_of_order(Controller& controller, const WaitingJob& job) {
  bool is_barred = true;
  for (std::uint32_t i = 0; i < job.entries; ++i) {
    is_barred &=
        controller.queue().resolved(EntryId{index(job.first_entry) + i}).bar != Cause::kNone;
  }
  return is_barred || job.gate != Cause::kNone;
}

void note_what_plans_lack(const Site& site, Instant now, const Notify& notify) {
  if (may_hide(site, "reservations")) {
    notify(
        "PrivateData hides other people's reservations from an ordinary user, and the plans keep "
        "clear only of those captured");
  }
  const auto overdue = std::ranges::count_if(site.jobs, [&](const CapturedJob& job) {
    return job.state == JobState::kRunning && site.captured_at.value_or(now) < job.end &&
           job.end <= now;
  });
  if (overdue > 0) {
    notify(
        option("now") +
        fmt::format(
            " is past the end of running jobs ({}), which are planned as about to end; `simulate ",
            overdue) +
        option("queue") + "` runs the queue forward");
  }
}

}  // namespace

Snapshot::Snapshot(const Site& site, Config config, const Execution& execution, Instant now,
                   const Submission* new_job)
    : site_(site),
      execution_(execution),
      now_(now),
      controller_(site, std::move(config), execution) {
  for (const CapturedJob& job : site.jobs) {
    if (is_waiting(job)) controller_.expect(job.submission);
  }
  // Jobs that end in one second are released in the order of their keys, as of Slurm's records.
  std::vector<std::size_t> by_record(site.jobs.size());
  std::iota(by_record.begin(), by_record.end(), 0);
  std::ranges::stable_sort(by_record, {}, [&](std::size_t job) { return site.jobs[job].record; });
  keys_.resize(site.jobs.size());
  for (std::uint64_t tasks = 0; const std::size_t job : by_record) {
    tasks += std::max<std::size_t>(site.jobs[job].submission.tasks.size(), 1);
    keys_[job] = {tasks};
  }
  if (new_job != nullptr) controller_.expect(*new_job);
  index_jobs();
  put_started_jobs();

  // Where a limit lets only some jobs age, the first to be submitted get the places.
  std::vector<std::size_t> pending;
  for (std::size_t i = 0; i < site.jobs.size(); ++i) {
    if (is_waiting(site.jobs[i])) pending.push_back(i);
  }
  std::ranges::stable_sort(pending, {}, [&](std::size_t each) {
    const Submission& job = site.jobs[each].submission;
    return std::tuple(job.submit, job.number, job.tasks.empty() ? 0 : job.tasks.front());
  });
  for (const std::size_t job : pending) controller_.put_job(keys_[job], site.jobs[job].submission);
  if (const std::optional<Instant> pass = site.last_priority_pass;
      pass && *pass <= now && now < *pass + this->config().calc_period) {
    ranked_at_ = *pass;
  }
  rank();
  size_jobs_by_their_trials();
}

void Snapshot::rank() {
  controller_.admit(now_);
  controller_.queue().refresh_if_stale(ranked_at_);
}

/// The size factor counts the CPUs of the last selection that found a job nodes, or those that it
/// asked for if none has. A first cycle, in which none has, stands in for the controller's last.
void Snapshot::size_jobs_by_their_trials() {
  if (!config().backfills() || !config().multifactor_priority ||
      config().multifactor.weight_size == 0 || !site_.hidden.jobs.empty()) {
    return;
  }
  std::vector<std::size_t> varying;
  TriedCpus cpus;
  TriedCpus tried;
  for (std::size_t job = 0; job < site_.jobs.size(); ++job) {
    if (waiting(job) == nullptr) continue;
    const RequestId id = site_.jobs[job].submission.request;
    const Request& request = site_.requests[id];
    const Needs& needs = controller_.needs(id, request.partitions.front());
    const bool is_shown = request.shown_cpus > 0 && !request.shown_tres.empty();
    const std::uint64_t asked = is_shown ? request.shown_cpus : needs.tres[kCpuTres];
    const bool is_fixed = needs.is_linear ? needs.wants_only_a_count(controller_.layout())
                                          : needs.has_one_size && needs.sized_cpus == asked;
    if (is_fixed && request.partitions.size() == 1) continue;
    varying.push_back(job);
    cpus[keys_[job]] = static_cast<Amount>(asked);
    // Under select/linear, the test of whether a job could ever run finds it nodes too.
    tried[keys_[job]] = needs.is_linear ? needs.sized_cpus : cpus[keys_[job]];
  }
  if (varying.empty()) return;

  const auto resize = [&] {
    for (const std::size_t job : varying) {
      const auto count = static_cast<std::uint32_t>(cpus[keys_[job]]);
      if (waiting(job) == nullptr || waiting(job)->submission.details->tried_cpus == count)
        continue;
      Submission sized = site_.jobs[job].submission;
      sized.details.edit().tried_cpus = count;
      controller_.put_job(keys_[job], std::move(sized));
    }
    rank();
  };
  resize();
  controller_.dispatch().set_tried_cpus(&tried);
  controller_.plan(now_, order(), {});
  controller_.dispatch().set_tried_cpus(nullptr);
  cpus = std::move(tried);
  resize();
}

Snapshot::Snapshot(const Site& site, const ListedController& live, Execution execution, Instant now)
    : site_(site),
      execution_(std::move(execution)),
      now_(now),
      controller_(live.controller),
      keys_(live.keys) {
  controller_.take_additions(site);
  index_jobs();
  controller_.rank(now, 0);
}

void Snapshot::index_jobs() {
  // The tasks of a new array run under the keys that lead up to its own.
  keys_.push_back({std::uint64_t{1} << 62});
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (i == site_.jobs.size() || !has_ended(site_.jobs[i])) positions_.emplace(keys_[i], i);
  }
}

void Snapshot::put_started_jobs() {
  std::vector<Allocation> allocations = captured_allocations(site_.jobs, controller_.layout());
  for (const CapturedJob& job : site_.jobs) {
    if (has_ended(job)) {
      controller_.put_ended(job.submission, {job.start, job.end},
                            job.state == JobState::kCompleted);
      controller_.keep_record(now_);
    }
  }
  for (std::size_t i = 0; i < site_.jobs.size(); ++i) {
    const CapturedJob& job = site_.jobs[i];
    if (has_ended(job) || job.state == JobState::kPending) continue;
    const Request& request = site_.requests[job.submission.request];
    const Instant start = std::min(job.start, now_);
    RunningJob running{.submission = job.submission,
                       .partition = request.partitions.front(),
                       .qos = request.qos.front(),
                       .allocation = std::move(allocations[i]),
                       .tres = job.allocated,
                       .start = start,
                       .limit_ends = job.end,
                       .charged_until = std::max(start, site_.last_priority_pass.value_or(now_))};
    // Only PreemptMode=WITHIN reads it.
    if (config().preempt_type == PreemptType::kQos) running.priority = priority(i);
    if (job.is_orphan) running.submission.assoc = kRootAssoc;
    // An allocation lists only the licences that accounting tracks.
    for (const auto& [license, count] : request.licenses) running.tres.at(license) = count;
    controller_.put_running(keys_[i], std::move(running), now_);
  }
}

const WaitingJob* Snapshot::waiting(std::size_t job) const {
  return is_waiting(site_.jobs[job]) ? controller_.waiting(keys_[job]) : nullptr;
}

std::vector<Entry> Snapshot::entries(std::size_t job) {
  std::vector<Entry> found;
  const WaitingJob* const held = waiting(job);
  for (std::uint32_t i = 0; held != nullptr && i < held->entries; ++i) {
    found.push_back(controller_.queue().entry(EntryId{index(held->first_entry) + i}));
  }
  return found;
}

std::span<const Entry> Snapshot::order() {
  PendingQueue& queue = controller_.queue();
  const std::span<const Entry> unbarred = queue.head(kWholeQueue);
  if (unbarred.size() == queue.size() || config().partition_check != PartitionCheck::kNone ||
      config().never_gives_up) {
    return unbarred;
  }
  order_with_barred_.clear();
  for (const RankedEntry ranked : queue.rank(queue.size())) {
    const Entry entry = queue.entry(ranked);
    if (entry.bar == Cause::kNone || entry.bar == Cause::kAccountNotAllowed ||
        (entry.bar == Cause::kGroupNotAllowed && config().release.groups_are_a_partition_limit)) {
      order_with_barred_.push_back(entry);
    }
  }
  return order_with_barred_;
}

PriorityFactors Snapshot::factors(const Entry& entry, Instant at) {
  const double fairshare = controller_.fairshare(entry.job->submission.assoc);
  return controller_.queue().scoring().factors(entry, fairshare, at);
}

std::uint32_t Snapshot::priority(std::size_t job) {
  const CapturedJob& captured = site_.jobs[job];
  if (captured.is_orphan) return 0;
  if (waiting(job) != nullptr) return std::ranges::max(entries(job), {}, &Entry::priority).priority;
  WaitingJob started = controller_.draft(keys_[job], captured.submission);
  started.accrue = captured.submission.accrue.value_or(kNever);
  return factors(controller_.draft_entries(started).front(), std::min(captured.start, now_))
      .priority;
}

void Snapshot::plan_every_job() {
  if (config().never_gives_up) return;
  Config rules = config();
  trial_depth_ = std::max<std::size_t>(rules.bf_max_job_test, kDeepQueue);
  rules.sched_backfill = rules.never_gives_up = true;
  rules.bf_interval = std::max(rules.bf_interval, Duration{1});
  rules.bf_window = kLongestPlan;
  rules.bf_max_job_test = rules.bf_node_space_size = kUnlimitedCount;
  rules.bf_max_job_user = rules.bf_max_job_part = rules.bf_max_job_assoc = 0;
  rules.bf_max_job_user_part = rules.bf_max_job_start = rules.bf_job_part_count_reserve = 0;
  rules.bf_min_prio_reserve = 0;
  rules.bf_min_age_reserve = Duration::zero();
  controller_.set_backfill_rules(rules);
}

Forecast Snapshot::forecast(std::size_t depth) {
  Forecast forecast = rehearse(order(), depth);
  forecast.prospects.pop_back();
  for (std::size_t job = 0; job < site_.jobs.size(); ++job) {
    const WaitingJob* const held = waiting(job);
    // Backfill tests the limits of a job that a partition keeps out, and their Reason then shows.
    if (held != nullptr && is_out_of_order(controller_, *held) &&
        forecast.prospects[job].reason.cause != Cause::kLimit) {
      forecast.prospects[job].reason = controller_.reason_of(*held);
    }
    if (site_.jobs[job].is_orphan) forecast.prospects[job].reason = {Cause::kInvalidAccount};
  }
  return forecast;
}

Forecast Snapshot::forecast_for(std::size_t job) {
  Forecast forecast = rehearse_for(order(), *waiting(job));
  if (is_out_of_order(controller_, *waiting(job))) {
    forecast.prospects[job].reason = controller_.reason_of(*waiting(job));
  }
  return forecast;
}

std::vector<Instant> Snapshot::earliest_starts(std::span<const JobShape> shapes) {
  const Forecast plan = forecast();
  return Occupancy(plan, controller_.dispatch(), now_).earliest_starts(shapes, execution_);
}

JobTrial Snapshot::try_job(const Submission& submission, std::optional<std::size_t> replaced) {
  const WaitingJob* const old = replaced ? waiting(*replaced) : nullptr;
  const std::size_t position = replaced.value_or(site_.jobs.size());
  WaitingJob job = controller_.draft(keys_[position], submission);
  job.gate = controller_.gate_now(job, now_);
  job.eligible = old != nullptr ? old->eligible : now_;
  job.accrue = old != nullptr ? old->accrue : now_;

  std::vector<Entry> entries = controller_.draft_entries(job);
  const auto count_old = [&](double sign) {
    if (old != nullptr)
      controller_.ledger().count(old->rules, Measure::kSubmittedJobs, sign * old->tasks_left());
  };
  count_old(-1);
  JobTrial trial{refusal_of(controller_, entries)};
  count_old(1);
  if (const auto& tasks = submission.tasks; old == nullptr && !trial.refusal) {
    trial.refusal =
        refusal_by_caps(controller_, job.tasks_left(),
                        tasks.empty() ? std::nullopt : std::optional(tasks.back()), now_);
  }
  if (trial.refusal) return trial;

  std::vector<Entry> changed;
  std::ranges::copy_if(order(), std::back_inserter(changed),
                       [&](const Entry& entry) { return entry.job != old; });
  const auto rank = [&](const Entry& entry) {
    const std::uint32_t precedence = controller_.queue().scoring().queue_entry(entry).precedence;
    // A changed job keeps its place among equal priorities, and a new one comes last.
    const WaitingJob* const placed = entry.job == &job ? old : entry.job;
    return std::tuple(~order_key(precedence, entry.priority), placed == nullptr,
                      placed == nullptr ? WaitingJob::Arrival{} : placed->arrival());
  };
  job.reason = {job.gate != Cause::kNone ? job.gate : entries.front().bar};
  bool is_queued = false;
  for (Entry& entry : entries) {
    entry.priority = factors(entry, ranked_at_).priority;
    trial.priority = std::max(trial.priority, entry.priority);
    if (entry.bar != Cause::kNone || job.gate != Cause::kNone) continue;
    changed.insert(std::ranges::upper_bound(changed, rank(entry), {}, rank), entry);
    is_queued = true;
  }
  trial.prospect =
      is_queued ? rehearse_for(changed, job).prospects[position] : Prospect{job.reason};
  return trial;
}

Forecast Snapshot::rehearse_for(std::span<const Entry> order, const WaitingJob& job) {
  const std::size_t ahead = std::ranges::find(order, &job, &Entry::job) - order.begin();
  std::size_t depth = order.size();
  const auto bears_on_start = [&](const WaitingJob& other) {
    return &other == &job || (job.leader() && other.leader() == job.leader());
  };
  while (depth > 0 && !bears_on_start(*order[depth - 1].job)) --depth;

  const std::size_t reach = std::max<std::size_t>(config().bf_max_job_test, kDeepQueue);
  const bool may_be_out_of_reach = depth > 0 && ahead > reach && !config().caps_examined_jobs();
  Forecast forecast = rehearse(order, may_be_out_of_reach ? 0 : depth);
  const auto is_for_backfill = [&](const Entry& entry) {
    const Cause cause = forecast.prospects[job_of(entry.job->id)].reason.cause;
    return cause == Cause::kPriority || cause == Cause::kResources;
  };
  if (may_be_out_of_reach &&
      std::cmp_less(std::ranges::count_if(order.first(ahead), is_for_backfill), reach)) {
    forecast = rehearse(order, depth);
  }
  Prospect& prospect = forecast.prospects[job_of(job.id)];
  prospect.is_deep = depth > 0 && ahead > kDeepQueue;
  return forecast;
}

Forecast Snapshot::rehearse(std::span<const Entry> order, std::size_t depth) {
  const Hidden& hidden = site_.hidden;
  if (!hidden.jobs.empty() || !hidden.usage.empty()) {
    throw InputError(fmt::format(
        "PrivateData hid other people's {} from this capture ({}), so any start time would be "
        "wrong; ask an operator to run the capture",
        hidden.jobs.empty() ? "usage" : "jobs", hidden.jobs.empty() ? hidden.usage : hidden.jobs));
  }
  if (!std::exchange(has_rehearsed_, true)) note_what_plans_lack(site_, now_, execution_.notify);
  if (std::min(depth, order.size()) > trial_depth_ &&
      !std::exchange(has_passed_trial_depth_, true)) {
    execution_.notify(fmt::format(
        "past the first {} in the queue, each job is planned on the first whole nodes to come "
        "free, without backfill's trials",
        trial_depth_));
  }
  Forecast forecast{controller_.plan(now_, order, {depth, trial_depth_}),
                    std::vector<Prospect>(keys_.size())};
  for (auto& [key, prospect] : std::exchange(forecast.jobs, {})) {
    forecast.prospects[job_of(key)] = std::move(prospect);
  }
  return forecast;
}

}  // namespace fairwarp::slurm
