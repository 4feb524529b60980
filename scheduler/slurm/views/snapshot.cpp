#include "scheduler/slurm/views/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "host/text/input_error.hpp"
#include "kernels/arithmetic/multifactor.hpp"
#include "scheduler/slurm/controller/refusal.hpp"
#include "scheduler/slurm/views/captured_allocations.hpp"
#include "scheduler/slurm/views/node_map.hpp"

namespace fairwarp::slurm {
namespace {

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
      config_(std::move(config)),
      execution_(execution),
      now_(now),
      controller_(site, config_, execution, site.jobs.size()),
      ids_{JobId{0}} {
  std::vector<std::size_t> pending;
  for (const CapturedJob& job : site.jobs) {
    if (job.state == JobState::kPending && !job.is_orphan) {
      pending.push_back(ids_.size() - 1);
      controller_.expect(job.submission);
    }
    ids_.push_back(
        id_at<JobId>(index(ids_.back()) + std::max<std::size_t>(job.submission.tasks.size(), 1)));
  }
  if (new_job != nullptr) controller_.expect(*new_job);
  adopt_jobs();
  std::ranges::stable_sort(pending, {}, [&](std::size_t each) {
    const Submission& job = site.jobs[each].submission;
    return std::tuple(job.submit, job.number, job.tasks.empty() ? 0 : job.tasks.front());
  });
  for (const std::size_t job : pending) controller_.submit(ids_[job], site.jobs[job].submission);
  controller_.admit(now);
}

void Snapshot::adopt_jobs() {
  std::vector<Allocation> allocations = captured_allocations(controller_.layout());
  std::vector<std::size_t> running;
  for (std::size_t i = 0; i < site_.jobs.size(); ++i) {
    const CapturedJob& job = site_.jobs[i];
    if (job.state == JobState::kRunning || job.state == JobState::kSuspended) {
      running.push_back(i);
    } else if (job.state != JobState::kPending) {
      controller_.adopt_ended(job.submission, {job.start, job.end},
                              job.state == JobState::kCompleted);
    }
  }

  const auto end_of = [&](std::size_t job) {
    return std::min(site_.jobs[job].end, now_ + std::chrono::days{365});
  };
  // In the machine's own order, so that each goes to its end.
  std::ranges::stable_sort(running, {}, end_of);
  for (const std::size_t i : running) {
    const CapturedJob& job = site_.jobs[i];
    const Request& request = site_.requests[job.submission.request];
    const Instant start = std::min(job.start, now_);
    // An allocation lists only the licences that accounting tracks.
    TresAmounts held = job.allocated;
    for (const auto& [license, count] : request.licenses) held.at(license) = count;
    controller_.adopt(ids_[i], job.submission,
                      {.assoc = job.is_orphan ? kRootAssoc : job.submission.assoc,
                       .partition = request.partitions.front(),
                       .qos = request.qos.front(),
                       .allocation = std::move(allocations[i]),
                       .tres = std::move(held),
                       .start = start,
                       .expected_end = end_of(i),
                       .charged_until = std::max(start, site_.last_priority_pass.value_or(now_))});
  }
}

std::size_t Snapshot::job_of(JobId id) const {
  return std::ranges::upper_bound(ids_, id) - ids_.begin() - 1;
}

std::vector<Entry> Snapshot::entries(std::size_t job) {
  std::vector<Entry> found;
  const WaitingJob* const held = waiting(job);
  for (std::uint32_t i = 0; held != nullptr && i < held->entries; ++i) {
    found.push_back(controller_.queue().entry(EntryId{index(held->first_entry) + i}));
  }
  return found;
}

PriorityFactors Snapshot::factors(const Entry& entry, Instant at) {
  const double fairshare = controller_.fairshare(entry.job->submission.assoc);
  return controller_.queue().scoring().factors(entry, fairshare, at);
}

std::uint32_t Snapshot::priority(std::size_t job) {
  const CapturedJob& captured = site_.jobs[job];
  if (captured.is_orphan) return 0;
  if (waiting(job) != nullptr) return std::ranges::max(entries(job), {}, &Entry::priority).priority;
  WaitingJob started = controller_.draft(ids_[job], captured.submission);
  started.accrue = captured.submission.accrue.value_or(kNever);
  return factors(controller_.draft_entries(started).front().first, std::min(captured.start, now_))
      .priority;
}

void Snapshot::plan_every_job() {
  if (config_.never_gives_up) return;
  trial_depth_ = std::max<std::size_t>(config_.bf_max_job_test, kDeepQueue);
  config_.sched_backfill = config_.never_gives_up = true;
  config_.bf_interval = std::max(config_.bf_interval, Duration{1});
  config_.bf_window = kLongestPlan;
  config_.bf_max_job_test = config_.bf_node_space_size = kUnlimitedCount;
  config_.bf_max_job_user = config_.bf_max_job_part = config_.bf_max_job_assoc = 0;
  config_.bf_max_job_user_part = config_.bf_max_job_start = config_.bf_job_part_count_reserve = 0;
  config_.bf_min_prio_reserve = 0;
  config_.bf_min_age_reserve = Duration::zero();
}

Forecast Snapshot::forecast(std::size_t depth) {
  Forecast forecast = rehearse(order(), depth);
  forecast.prospects.pop_back();
  for (std::size_t job = 0; job < site_.jobs.size(); ++job) {
    const WaitingJob* const held = waiting(job);
    if (held != nullptr) forecast.prospects[job].reason = held->reason;
    if (site_.jobs[job].is_orphan) forecast.prospects[job].reason = {Cause::kInvalidAccount};
  }
  return forecast;
}

Forecast Snapshot::forecast_for(std::size_t job) {
  return rehearse_for(order(), *waiting(job));
}

JobTrial Snapshot::try_job(const Submission& submission, std::optional<std::size_t> replaced) {
  const WaitingJob* const old = replaced ? waiting(*replaced) : nullptr;
  const std::size_t position = replaced.value_or(site_.jobs.size());
  WaitingJob job = controller_.draft(ids_[position], submission);
  job.gate = controller_.gate_now(job, now_);
  job.eligible = old != nullptr ? old->eligible : now_;
  job.accrue = old != nullptr ? old->accrue : now_;
  // Equal priorities go by this.
  job.first_entry = old != nullptr ? old->first_entry : EntryId{kUnlimitedCount};

  std::vector<std::pair<Entry, Cause>> entries = controller_.draft_entries(job);
  const auto count_old = [&](double sign) {
    if (old != nullptr)
      controller_.ledger().count(old->rules, Measure::kSubmittedJobs, sign * old->tasks_left());
  };
  count_old(-1);
  JobTrial trial{refusal_of(controller_, entries)};
  count_old(1);
  if (trial.refusal) return trial;

  std::vector<Entry> changed;
  std::ranges::copy_if(order(), std::back_inserter(changed),
                       [&](const Entry& entry) { return entry.job != old; });
  const auto rank = [&](const Entry& entry) {
    const std::uint32_t precedence = controller_.queue().scoring().queue_entry(entry).precedence;
    return std::pair(~order_key(precedence, entry.priority), entry.job->first_entry);
  };
  job.reason = {job.gate != Cause::kNone ? job.gate : entries.front().second};
  bool is_queued = false;
  for (auto& [entry, bar] : entries) {
    entry.priority = factors(entry, now_).priority;
    trial.priority = std::max(trial.priority, entry.priority);
    if (bar != Cause::kNone || job.gate != Cause::kNone) continue;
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
  while (depth > 0 && order[depth - 1].job != &job) --depth;

  const std::size_t reach = std::max<std::size_t>(config_.bf_max_job_test, kDeepQueue);
  const bool may_be_out_of_reach = depth > 0 && ahead > reach && !config_.caps_examined_jobs();
  Forecast forecast = rehearse(order, may_be_out_of_reach ? 0 : depth);
  const auto is_for_backfill = [](const Entry& entry) {
    const Cause cause = entry.job->reason.cause;
    return cause == Cause::kPriority || cause == Cause::kResources;
  };
  if (may_be_out_of_reach &&
      std::cmp_less(std::ranges::count_if(order.first(ahead), is_for_backfill), reach)) {
    forecast = rehearse(order, depth);
  }
  Prospect& prospect = forecast.prospects[job_of(job.id)];
  prospect.reason = job.reason;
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
  Forecast forecast{std::vector<Prospect>(ids_.size())};
  std::vector<Start> starts;
  depth = std::min(depth, order.size());
  controller_.rehearse(now_, order, std::min(depth, trial_depth_), starts, forecast.estimates);
  Dispatch& dispatch = controller_.dispatch();
  if (depth > trial_depth_) {
    if (!std::exchange(has_passed_trial_depth_, true)) {
      execution_.notify(fmt::format(
          "past the first {} in the queue, each job is planned on the first whole nodes to come "
          "free, without backfill's trials",
          trial_depth_));
    }
    plan_on_map(*map_after(forecast, dispatch, now_, execution_, 1),
                order.first(depth).subspan(trial_depth_), dispatch, now_, forecast.estimates);
  }
  for (const Estimate& estimate : forecast.estimates) {
    Prospect& prospect = forecast.prospects[job_of(estimate.job)];
    if (estimate.start < prospect.start) {
      prospect = {{}, estimate.start, estimate.nodes, estimate.partition};
    }
  }
  add_starts(starts, forecast);
  dispatch.take_back_starts();
  return forecast;
}

void Snapshot::add_starts(std::span<const Start> starts, Forecast& forecast) {
  for (const auto& [id, job] : controller_.dispatch().preempted()) forecast.preempted.push_back(id);
  std::ranges::sort(forecast.preempted);
  for (const Start& start : starts) {
    const RunningJob& job = controller_.dispatch().running().at(start.job);
    forecast.started.emplace_back(start.job, job);
    Prospect& prospect = forecast.prospects[job_of(start.job)];
    if (prospect.started++ == 0) {
      prospect = {{}, now_, start.nodes, job.partition, 1, job.tres[kCpuTres]};
    }
  }
}

}  // namespace fairwarp::slurm
