#include "scheduler/slurm/controller/controller.hpp"

#include <algorithm>

#include "scheduler/slurm/jobs/admission.hpp"

namespace fairwarp::slurm {
namespace {

Column<AssocId, AssocId> first_association_of_each_user(const AssociationTree& associations) {
  Column<AssocId, AssocId> first(associations.size());
  absl::flat_hash_map<absl::string_view, AssocId> by_name;
  by_name.reserve(associations.size());
  for (std::uint32_t i = 0; i < associations.size(); ++i) {
    const AssocId assoc{i};
    if (associations.is_user(assoc)) {
      first[assoc] = by_name.try_emplace(associations.name(assoc), assoc).first->second;
    }
  }
  return first;
}

TaskName name_of(const Submission& submission) {
  return {submission.number,
          submission.tasks.empty() ? Dependency::kEveryTask : submission.tasks.front()};
}

/// Whether backfill may test its entry more than once, or skip it.
bool is_array(const WaitingJob& job) {
  return job.submission.tasks.size() > 1 || job.submission.details->throttle > 0 || job.entries > 1;
}

}  // namespace

Controller::Controller(const Site& site, const Config& config, const Execution& execution,
                       std::size_t queue_length, bool has_outages)
    : layout_(site, config, has_outages),
      backend_(priority_backend(execution, queue_length, site.associations.size())),
      passes_(make_priority_passes(execution, queue_length, site.associations.size())),
      user_of_(first_association_of_each_user(site.associations)),
      ledger_(site, config, user_of_),
      accrual_(ledger_),
      accounting_(layout_, ledger_, *passes_),
      queue_(layout_, *passes_, execution.backend != Backend::kReference),
      dispatch_(layout_, ledger_, dependencies_, execution.backend != Backend::kReference),
      main_(dispatch_),
      backfill_(dispatch_, execution) {}

const WaitingJob* Controller::waiting(JobId id) const {
  const auto found = waiting_.find(id);
  return found == waiting_.end() ? nullptr : &found->second;
}

std::vector<const WaitingJob*> Controller::all_waiting() const {
  std::vector<const WaitingJob*> jobs;
  for (const auto& [key, job] : waiting_) jobs.push_back(&job);
  std::ranges::sort(jobs, {}, &WaitingJob::key);
  return jobs;
}

std::span<const double> Controller::fairshares() {
  accounting_.freshen_fairshare();
  return passes_->fairshare();
}

const Needs& Controller::needs(RequestId request, PartitionId partition, std::uint32_t node_limit) {
  return needs_
      .try_emplace({request, partition, node_limit}, layout_, request, partition, node_limit)
      .first->second;
}

void Controller::expect(const Submission& submission) {
  dependencies_.watch(submission, user_of_[submission.assoc]);
}

void Controller::adopt(JobId id, const Submission& submission, RunningJob running) {
  running.name = name_of(submission);
  running.submit_rules = running.rules =
      ledger_.rules_for(running.assoc, running.qos, running.partition);
  ledger_.count(running.rules, Measure::kSubmittedJobs, 1);
  dependencies_.submitted(submission, user_of_[submission.assoc]);
  dispatch_.adopt(id, std::move(running));
}

void Controller::adopt_ended(const Submission& submission, Interval ran, bool has_succeeded) {
  dependencies_.submitted(submission, user_of_[submission.assoc]);
  const auto end_task = [&](std::uint32_t task) {
    dependencies_.ended({submission.number, task}, has_succeeded, std::min(ran.begin, ran.end));
  };
  if (submission.tasks.empty()) end_task(Dependency::kEveryTask);
  std::ranges::for_each(submission.tasks, end_task);
}

WaitingJob Controller::draft(JobId id, Submission submission) {
  const Request& request = layout_.site().requests[submission.request];
  const AssocId assoc = submission.assoc;
  return {id, std::move(submission), user_of_[assoc],
          ledger_.rules_for(assoc, request.qos.front(), request.partitions.front())};
}

template <class Take>
void Controller::for_each_entry(WaitingJob& job, Take take) {
  const Site& site = layout_.site();
  const Submission& submission = job.submission;
  const Request& request = site.requests[submission.request];
  for (const PartitionId partition : request.partitions) {
    for (const QosId qos : request.qos) {
      const RulesId rules = ledger_.rules_for(submission.assoc, qos, partition);
      const Needs& there = needs(submission.request, partition, ledger_.node_limit(rules));
      take(Entry{.job = &job,
                 .needs = &there,
                 .time_limit = time_limit_of(submission, site.partitions[partition], site.qos[qos]),
                 .nodes = there.min_nodes,
                 .rules = rules,
                 .qos = qos,
                 .time_min_s = static_cast<std::uint32_t>(
                     std::min(submission.details->time_min, Duration{kUnlimitedCount}).count())},
           bar_of(submission, there, qos, layout_));
    }
  }
}

std::vector<std::pair<Entry, Cause>> Controller::draft_entries(WaitingJob& job) {
  std::vector<std::pair<Entry, Cause>> entries;
  for_each_entry(job, [&](const Entry& entry, Cause bar) { entries.emplace_back(entry, bar); });
  return entries;
}

Cause Controller::gate_now(const WaitingJob& job, Instant now) {
  expect(job.submission);
  return gate_of(job, layout_.site(), dependencies_, now).cause;
}

void Controller::submit(JobId id, Submission submission, bool is_requeued) {
  expect(submission);
  WaitingJob& job =
      waiting_.emplace(WaitingJob::key_of(id, is_requeued), draft(id, std::move(submission)))
          .first->second;
  job.is_requeued = is_requeued;
  ledger_.count(job.rules, Measure::kSubmittedJobs, job.tasks_left());
  if (!is_requeued) dependencies_.submitted(job.submission, job.user);
  arrivals_.push_back(&job);
  for_each_entry(job, [&](const Entry& entry, Cause bar) { queue_.add(entry, bar); });
  arrays_ += is_array(job) ? 1 : 0;
}

bool Controller::admit(Instant now) {
  has_admitted_ = false;
  if (!arrivals_.empty()) accounting_.freshen_fairshare();
  // Those that are known to age keep their places.
  const auto is_ageing = [](const WaitingJob* job) { return job->submission.accrue != kNever; };
  for (const bool first : {true, false}) {
    for (WaitingJob* const job : arrivals_) {
      if (is_ageing(job) == first) consider(*job, now, true);
    }
  }
  arrivals_.clear();

  while (next_admission() <= now) {
    const auto job = waiting_.find(wakeups_.extract(wakeups_.begin()).value().second);
    if (job != waiting_.end()) consider(job->second, now, false);
  }
  for (const JobId key : dependencies_.take_news()) {
    const auto job = waiting_.find(key);
    if (job != waiting_.end() && job->second.gate == Cause::kDependency) {
      consider(job->second, now, false);
    }
  }
  accrual_.offer_freed_places([&](JobId id) {
    const auto found = waiting_.find(id);
    if (found == waiting_.end()) return;
    // A job that was requeued may still stand in line from before.
    WaitingJob& job = found->second;
    if (job.eligible == kNever || job.accrue != kNever) return;
    accrual_.request(job, now);
    queue_.update(job);
  });
  queue_.commit(now);
  return has_admitted_;
}

void Controller::consider(WaitingJob& job, Instant now, bool is_new) {
  const auto [gate, until] = gate_of(job, layout_.site(), dependencies_, now);
  if (until != kNever) wakeups_.emplace(until, job.key());
  if (gate == Cause::kDependency) dependencies_.await(job);
  if (gate == job.gate && !is_new) return;
  job.gate = gate;
  has_admitted_ |= gate == Cause::kNone;
  queue_.update(job);

  bool is_queued = false;
  for (std::uint32_t i = 0; i < job.entries; ++i) {
    is_queued |= queue_.bar(EntryId{index(job.first_entry) + i}) == Cause::kNone;
  }
  job.reason = {gate != Cause::kNone || is_queued ? gate : queue_.bar(job.first_entry)};

  if (!is_eligible(gate) || job.eligible != kNever) return;
  const Submission& submission = job.submission;
  job.eligible = is_new ? std::max(submission.submit, submission.begin) : now;
  const Instant known = submission.accrue.value_or(job.eligible);
  // A captured job that did not age was kept back until its begin time, or else until now.
  const bool has_begun_since = job.eligible > layout_.site().captured_at.value_or(now);
  accrual_.request(job, known != kNever ? known : has_begun_since ? job.eligible : now);
}

void Controller::finish(JobId id, bool has_succeeded, Instant now) {
  RunningJob job = dispatch_.vacate(id);
  account_for_end(job, has_succeeded ? Ending::kCompleted : Ending::kFailed, now);
}

void Controller::account_for_end(RunningJob& job, Ending ending, Instant now) {
  accounting_.job_ended(job, now);
  ledger_.count(job.submit_rules, Measure::kSubmittedJobs, -1);
  if (ending == Ending::kRequeued) return dependencies_.unstarted(job.name);
  dependencies_.ended(job.name, ending == Ending::kCompleted, now);
}

void Controller::stop(JobId id, RunningJob job, Ending ending, bool may_requeue, Instant now) {
  if (may_requeue && layout_.config().job_requeue && !job.refuses_requeue)
    ending = Ending::kRequeued;
  account_for_end(job, ending, now);
  stops_.push_back({id, ending});
}

void Controller::withdraw(const WaitingJob& job, Ending ending, const std::string& reason,
                          Instant now) {
  WaitingJob* const held = &waiting_.at(job.key());
  ledger_.count(job.rules, Measure::kSubmittedJobs, -1.0 * job.tasks_left());
  for (; job.tasks_left() > 0; ++held->tasks_started) {
    dependencies_.ended({job.submission.number, job.next_task()}, false, now);
    stops_.push_back({JobId{index(job.id) + job.tasks_started}, ending, reason});
  }
  retire({&held, 1});
}

void Controller::change_nodes(const NodeSet& out_of_service, const NodeSet& failed, Instant now) {
  layout_.set_out_of_service(out_of_service);
  backfill_.forget_last_cycle();
  std::vector<JobId> lost;
  for (const auto& [id, job] : dispatch_.running()) {
    if (failed.count_in(job.allocation.nodes) > 0) lost.push_back(id);
  }
  for (const JobId id : lost) stop(id, dispatch_.vacate(id), Ending::kNodeFail, true, now);
}

void Controller::end_grace_times(Instant now) {
  dispatch_.end_grace_times(now);
  settle(now);
}

void Controller::close_period(Instant now) {
  accounting_.close_period(now, dispatch_.running());
  if (dispatch_.has_limits()) backfill_.forget_last_cycle();
  if (dispatch_.takes_shortcuts() && queue_.empty()) return;
  accounting_.freshen_fairshare();
  queue_.refresh(now);
}

bool Controller::may_start_a_job() const {
  if (!dispatch_.takes_shortcuts()) return true;
  if (queue_.empty()) return false;
  if (dispatch_.running().empty()) return true;
  return queue_.fewest_nodes() <= (dispatch_.counts_nodes()
                                       ? dispatch_.machine().idle_count()
                                       : dispatch_.ready_selector().most_nodes_with_room());
}

void Controller::run_main_scheduler(Instant now, std::size_t depth, std::vector<Start>& starts) {
  // On an idle machine the reasons tell whether the jobs can ever start.
  main_.pass(now, QueueCursor(queue_, depth), dispatch_.running().empty(), starts);
  settle(now);
}

void Controller::run_backfill(Instant now, std::vector<Start>& starts) {
  backfill_.cycle(now, QueueCursor(queue_, kWholeQueue), arrays_ > 0, starts, nullptr);
  settle(now);
}

void Controller::rehearse(Instant now, std::span<const Entry> order, std::size_t backfill_depth,
                          std::vector<Start>& starts, std::vector<Estimate>& estimates) {
  for (const Entry& entry : order) entry.job->reason = {};
  main_.pass(now, QueueCursor(order), true, starts);
  if (layout_.config().backfills()) {
    backfill_.cycle(now, QueueCursor(order.first(std::min(backfill_depth, order.size()))), true,
                    starts, &estimates);
  }
}

/// Follows up on what a pass has started and preempted.
void Controller::settle(Instant now) {
  for (auto& [id, job] : std::exchange(dispatch_.preempted(), {})) {
    const bool requeues = dispatch_.preemption().requeues(job);
    stop(id, std::move(job), Ending::kPreempted, requeues, now);
  }
  std::vector<WaitingJob*>& jobs = dispatch_.touched();
  for (WaitingJob* const job : jobs) job->is_touched = false;
  std::erase_if(jobs, [](const WaitingJob* job) { return job->tasks_left() > 0; });
  retire(jobs);
  jobs.clear();
}

void Controller::retire(std::span<WaitingJob* const> jobs) {
  queue_.remove(jobs);
  for (const WaitingJob* const job : jobs) {
    accrual_.release(*job);
    arrays_ -= is_array(*job) ? 1 : 0;
    waiting_.erase(job->key());
  }
}

}  // namespace fairwarp::slurm
