// How jobs enter and leave a controller. To *enroll* one is to count it wherever jobs are counted.

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>

#include "scheduler/slurm/controller/controller.hpp"
#include "scheduler/slurm/jobs/keyed_allocation.hpp"

namespace fairwarp::slurm {
namespace {

bool is_array(const WaitingJob& job, const Request& request) {
  const JobDetails& details = *job.submission.details;
  return job.submission.tasks.size() > 1 || details.throttle > 0 || job.entries > 1 ||
         !request.preferred_features.empty();
}

void round_up_to_minutes(Submission& submission) {
  submission.time_limit = std::chrono::ceil<std::chrono::minutes>(submission.time_limit);
}

}  // namespace

std::vector<const WaitingJob*> Controller::all_waiting() const {
  std::vector<const WaitingJob*> jobs;
  waiting_.for_each([&](const WaitingJob& job) { jobs.push_back(&job); });
  std::ranges::sort(jobs, {}, &WaitingJob::key);
  return jobs;
}

void Controller::prefetch_jobs(std::span<const JobKey> keys) const {
  std::array<const WaitingJob*, kItemsPerGroup> found;
  std::size_t count = 0;
  for (const JobKey key : keys) prefetch_key(key);
  for (const JobKey key : keys) {
    if (const WaitingJob* const job = waiting(key)) found[count++] = job;
  }
  const auto jobs = std::span(found).first(count);
  for (const WaitingJob* const job : jobs) prefetch(*job);
  waiting_.prefetch_room(keys.size() - count);
  queue_.prefetch_room(keys.size() - count);
  for (const WaitingJob* const job : jobs) {
    queue_.prefetch_entry(*job);
    prefetch(dependents_[job->submission.assoc]);
  }
}

void Controller::prefetch_for_puts(std::span<const AssocId> owners,
                                   std::span<const RequestId> requests) const {
  for (const AssocId assoc : owners) {
    prefetch(dependents_[assoc]);
    site_.prefetch_user_of(assoc);
  }
  const RequestTable& table = site().requests;
  for (const RequestId id : requests) {
    prefetch(table[id].partitions);
    prefetch(table[id].reservation);
    prefetch(table[id].preferred_features);
  }
  for (const RequestId id : requests) {
    prefetch(table[id].partitions.front());
    prefetch(table[id].qos.front());
  }
}

void Controller::expect(const Submission& submission) {
  if (submission.details->throttle == 0 && submission.details->dependencies.empty()) return;
  const UserId user = site_.user_of(submission.assoc);
  if (dependencies_.would_miss_jobs(submission, user) && waiting_.size() + running().size() > 0) {
    watch_all_jobs();
  }
  dependencies_.watch(submission, user);
}

void Controller::watch_all_jobs() {
  if (!dependencies_.watch_all()) return;
  queue_.for_each_job([&](const WaitingJob& job) {
    dependencies_.catch_up(job.submission, site_.user_of(job.submission.assoc), job.tasks_started,
                           std::nullopt);
  });
  for (const auto& [key, job] : running()) {
    if (job.is_anonymous) continue;
    dependencies_.catch_up(job.submission, site_.user_of(job.submission.assoc), 0, job.start);
  }
}

/// Singletons go by the user. The recount of limits gives the waiting jobs' records the new one.
void Controller::give_jobs_to(UserId user, AssocId assoc) {
  if (!dependencies_.follows_names()) return;
  watch_all_jobs();
  const auto give = [&](const Submission& submission) {
    if (submission.assoc == assoc) dependencies_.change_user(submission, user);
  };
  queue_.for_each_job([&](const WaitingJob& job) { give(job.submission); });
  for (const auto& [key, job] : running()) {
    if (!job.is_anonymous) give(job.submission);
  }
}

WaitingJob Controller::draft(JobKey key, Submission submission) {
  const Request& request = layout().site().requests[submission.request];
  round_up_to_minutes(submission);
  const AssocId assoc = submission.assoc;
  return {.id = key,
          .rules = ledger_.rules_for_waiting(assoc, request),
          .submission = std::move(submission),
          .user = site_.user_of(assoc)};
}

std::vector<Entry> Controller::draft_entries(WaitingJob& job) {
  std::vector<Entry> entries;
  for_each_entry(job, layout().site().requests[job.submission.request],
                 [&](const Entry& entry) { resolver_.resolve(entries.emplace_back(entry)); });
  return entries;
}

void Controller::put_job(JobKey key, Submission submission) {
  if (running().contains(key)) remove_jobs({&key, 1});
  enqueue(key, std::move(submission), 0);
}

void Controller::requeue(JobKey key, Submission submission) {
  enqueue(key, std::move(submission), ++lists_.requeues);
}

void Controller::enqueue(JobKey key, Submission&& submission, std::uint32_t requeue_order) {
  round_up_to_minutes(submission);
  WaitingJob* job = waiting_.find(key);
  if (job != nullptr) {
    const Request& request = site().requests[submission.request];
    if (job->arrival() != WaitingJob::arrival_of(key, submission, requeue_order) ||
        job->entries != request.partitions.size() * request.qos.size()) {
      remove_jobs({&key, 1});
      job = nullptr;
    }
  }
  expect(submission);
  // The record is made where it stays, since it is too large to copy for each of a batch.
  const auto write = [&](WaitingJob* record) {
    std::destroy_at(record);
    ::new (record) WaitingJob;
    record->id = key;
    record->requeue_order = requeue_order;
    record->user = site_.user_of(submission.assoc);
    record->submission = std::move(submission);
  };
  if (job == nullptr) {
    write(job = &waiting_.insert(key));
    queue_.add(*job);
  } else {
    forget_tasks(*job);
    unenroll(*job);
    const std::pair entries(job->first_entry, job->entries);
    const RequestId old_request = job->submission.request;
    write(job);
    std::tie(job->first_entry, job->entries) = entries;
    dependencies_.watch(job->submission, job->user);
    queue_.replace(*job, old_request);
    if (schedulers_) schedulers_->backfill.forget_last_cycle();
  }
  enroll(*job);
}

void Controller::enroll(WaitingJob& job) {
  const Submission& submission = job.submission;
  ++dependents_[submission.assoc];
  const Request& request = site().requests[submission.request];
  job.is_array = is_array(job, request);
  lists_.arrays += job.is_array ? 1 : 0;
  lists_.unended_tasks += job.tasks_left();
  if (const auto leader = job.leader()) ++dispatch_.waiting_components()[*leader];
  count_submitted(job);
  // A requeued job has not ended, so its dependents still count it.
  if (job.requeue_order == 0) dependencies_.submitted(submission, job.user);

  const bool has_reservation = request.reservation.has_value();
  if (has_reservation) lists_.with_reservations.insert(job.id);
  if (submission.outside) {
    job.gate = submission.outside->is_blocked ? Cause::kBlocked : Cause::kNone;
    job.accrue = submission.accrue.value_or(kNever);
    job.eligible = job.accrue == kNever ? submission.submit : job.accrue;
  }
  job.is_new = !submission.outside || has_reservation;
  if (job.is_new) lists_.arrivals.push_back(job.key());
}

/// It leaves the count of submitted jobs alone, since a job that starts stays in that.
void Controller::unenroll(const WaitingJob& job) {
  --dependents_[job.submission.assoc];
  lists_.arrays -= job.is_array ? 1 : 0;
  if (const auto leader = job.leader(); leader && --dispatch_.waiting_components()[*leader] == 0) {
    dispatch_.waiting_components().erase(*leader);
  }
  lists_.with_reservations.erase(job.id);
  accrual_.release(job);
}

void Controller::forget_tasks(const WaitingJob& job) {
  const Submission& submission = job.submission;
  ledger_.count(job.rules, Measure::kSubmittedJobs, -1.0 * job.tasks_left());
  lists_.unended_tasks -= job.tasks_left();
  if (submission.tasks.empty()) return dependencies_.forget(submission, Dependency::kEveryTask);
  for (const std::uint32_t task : std::span(submission.tasks).subspan(job.tasks_started)) {
    dependencies_.forget(submission, task);
  }
}

void Controller::count_submitted(WaitingJob& job) {
  if (!ledger_.is_in_force() || stale_.limits) return;
  const Request& request = site().requests[job.submission.request];
  job.rules = ledger_.rules_for_waiting(job.submission.assoc, request);
  ledger_.count(job.rules, Measure::kSubmittedJobs, job.tasks_left());
}

void Controller::count_submitted(RunningJob& job) {
  const bool counts = !job.is_anonymous && !stale_.limits;
  job.rules = counts ? ledger_.rules_for(job.submission.assoc, job.qos, job.partition) : kNoRules;
  ledger_.count(job.rules, Measure::kSubmittedJobs, 1);
}

void Controller::put_running(JobKey key, RunningJob job, Instant now) {
  remove_jobs({&key, 1});
  job.expected_end = std::min(job.limit_ends, now + kLongestExpectedRun);
  if (job.expected_end != job.limit_ends) lists_.cut_short.insert(key);
  if (job.keyed) {
    lists_.has_keyed_jobs = true;
    stale_.allocations |= site_.has_changes() || !dispatch_.has_machine() || lists_.has_overlaps;
    if (!stale_.allocations) find_allocation(job);
    stale_.allocations = stale_.allocations || !fits_beside(job.allocation, dispatch_.machine());
    if (stale_.allocations) drop_machine();
  }
  if (!job.is_anonymous) {
    ++dependents_[job.submission.assoc];
    const UserId user = site_.user_of(job.submission.assoc);
    if (job.submission.outside) dependencies_.watch(job.submission, user);
    dependencies_.submitted(job.submission, user);
  }
  count_submitted(job);
  ++lists_.unended_tasks;
  dispatch_.adopt(key, std::move(job));
}

/// The job has been vacated.
void Controller::unenroll(JobKey key, const RunningJob& job) {
  if (!job.is_anonymous) --dependents_[job.submission.assoc];
  ledger_.count(job.rules, Measure::kSubmittedJobs, -1);
  --lists_.unended_tasks;
  lists_.cut_short.erase(key);
  // Another job may now get nodes that this one had.
  stale_.allocations |= lists_.has_overlaps;
}

std::size_t Controller::job_records(Instant now) {
  std::deque<Instant>& ends = lists_.recent_ends;
  while (!ends.empty() && ends.front() + config().min_job_age <= now) ends.pop_front();
  return lists_.unended_tasks + ends.size();
}

void Controller::keep_record(Instant end) {
  if (config().max_job_count == 0) return;
  job_records(end);
  lists_.recent_ends.push_back(end);
}

void Controller::put_ended(const Submission& submission, Interval ran, bool has_succeeded) {
  dependencies_.submitted(submission, site_.user_of(submission.assoc));
  const auto end_task = [&](std::uint32_t task) {
    dependencies_.ended(submission, task, has_succeeded, std::min(ran.begin, ran.end));
  };
  if (submission.tasks.empty()) end_task(Dependency::kEveryTask);
  std::ranges::for_each(submission.tasks, end_task);
}

void Controller::remove_jobs(std::span<const JobKey> keys) {
  if (schedulers_) schedulers_->backfill.forget_last_cycle();
  std::vector<WaitingJob*> jobs;
  for_each_group(0, keys.size(), [&](Positions group) {
    const std::span<const JobKey> some = keys.subspan(group.front(), group.size());
    if (some.size() > 1) prefetch_jobs(some);
    for (const JobKey key : some) {
      if (WaitingJob* const job = waiting_.find(key)) {
        // A key may be given twice.
        if (!std::exchange(job->is_leaving, true)) jobs.push_back(job);
      } else if (running().contains(key)) {
        const RunningJob left = dispatch_.vacate(key);
        unenroll(key, left);
        if (left.is_anonymous) continue;
        dependencies_.unstarted(left.submission, left.task());
        dependencies_.forget(left.submission, left.task());
      }
    }
    for (const WaitingJob* const job : jobs) forget_tasks(*job);
    retire(jobs);
    jobs.clear();
  });
}

void Controller::retire(std::span<WaitingJob* const> jobs) {
  queue_.remove(jobs);
  for (WaitingJob* const job : jobs) {
    unenroll(*job);
    waiting_.erase(*job);
  }
}

}  // namespace fairwarp::slurm
