// A controller's events and passes.

#include "scheduler/slurm/controller/controller.hpp"

#include <algorithm>
#include <ranges>

#include "scheduler/slurm/controller/node_map.hpp"

namespace fairwarp::slurm {
namespace {

bool is_doomed(const WaitingJob& job, Cause gate, const Config& config) {
  return gate == Cause::kDeadline ||
         (gate == Cause::kDependencyNeverSatisfied &&
          job.submission.details->ends_on_failed_dependency.value_or(config.kill_invalid_depend));
}

/// A heterogeneous job starts when the last of its components can, and not at all without one.
void align_components(CyclePlan& plan, std::span<const std::pair<WaitingJob*, Reason>> jobs,
                      Dispatch& dispatch) {
  absl::flat_hash_map<std::int64_t, std::vector<Prospect*>> by_leader;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (const auto leader = jobs[i].first->leader())
      by_leader[*leader].push_back(&plan.jobs[i].second);
  }
  for (const auto& [leader, components] : by_leader) {
    const Instant start = components.size() < dispatch.waiting_components()[leader]
                              ? kNever
                              : std::ranges::max(components, {}, &Prospect::start)->start;
    for (Prospect* const component : components) {
      component->start = start;
      if (start == kNever) component->nodes.clear();
    }
  }
}

/// Whether a job can leave weights that sway the plan of another: one under a limit on nodes, or
/// one with GPUs where a job without may go.
bool heeds_left_weights(const Layout& layout, const Ledger& ledger, std::span<const Entry> order) {
  const Config& config = layout.config();
  if (config.release.trials_restore_weights || !config.cons_tres || config.cons_res ||
      !config.backfills() || config.never_gives_up) {
    return false;
  }
  std::set<KindId> weighed;
  std::set<KindId> chosen_among;
  for (const Entry& entry : order) {
    const Needs& needs = *entry.needs;
    if (ledger.limits_nodes_in_use(entry.rules)) return true;
    for (const Layout::KindCount each : layout.kinds(needs.partition)) {
      if (needs.gres.empty()) chosen_among.insert(each.kind);
      if (needs.wants_gpus && !layout.site().nodes.kinds[each.kind].gres.empty())
        weighed.insert(each.kind);
    }
  }
  return std::ranges::any_of(weighed, [&](KindId kind) { return chosen_among.contains(kind); });
}

}  // namespace

Controller::Controller(Site site, Config config, Execution execution)
    : execution_(std::move(execution)),
      site_(std::move(site), std::move(config)),
      dependents_(site_.site().associations.size(), 0),
      ledger_(site_),
      accrual_(ledger_),
      accounting_(site_.layout(), ledger_, execution_),
      resolver_(site_.layout(), ledger_),
      queue_(site_.layout(), accounting_, resolver_, workers_,
             execution_.backend != Backend::kReference),
      dispatch_(site_.layout(), ledger_, dependencies_, execution_.backend != Backend::kReference) {
  for (const AssocId parent : site_.site().associations.shape().parent | std::views::drop(1)) {
    ++dependents_[parent];
  }
  // A back end that cannot run is refused at once. The GPU itself is first used by a pass.
  priority_backend(execution_, 0, 0);
}

Controller::Controller(const Controller& other)
    : execution_(other.execution_),
      site_(other.site_),
      dependents_(other.dependents_),
      free_associations_(other.free_associations_),
      requests_searched_(other.requests_searched_),
      stale_(other.stale_),
      ledger_(other.ledger_, site_),
      dependencies_(other.dependencies_),
      accrual_(other.accrual_, ledger_),
      accounting_(other.accounting_, site_.layout(), ledger_),
      resolver_(site_.layout(), ledger_),
      waiting_(other.waiting_),
      queue_(other.queue_, site_.layout(), accounting_, resolver_, workers_, waiting_),
      dispatch_(other.dispatch_, site_.layout(), ledger_, dependencies_),
      lists_(other.lists_),
      stops_(other.stops_) {}

void Controller::leave_gpu() {
  execution_ = on_host(execution_);
  accounting_.leave_gpu();
  queue_.forget_sent();
}

Cause Controller::gate_now(const WaitingJob& job, Instant now) {
  expect(job.submission);
  return gate_of(job, site(), dependencies_, now).cause;
}

Reason Controller::reason_of(const WaitingJob& job) {
  if (job.gate != Cause::kNone) return {job.gate};
  for (std::uint32_t i = 0; i < job.entries; ++i) {
    if (queue().resolved(EntryId{index(job.first_entry) + i}).bar == Cause::kNone)
      return job.reason;
  }
  return {queue_.peek(job.first_entry).bar};
}

bool Controller::admit(Instant now) {
  open_gates(now);
  queue_.commit(now);
  return has_admitted_;
}

void Controller::open_gates(Instant now) {
  apply_changes();
  has_admitted_ = false;
  const auto offer_place = [&](WaitingKey key) {
    // A job that was requeued may still stand in line from before.
    WaitingJob* const job = waiting_.find(key);
    if (job == nullptr || job->eligible == kNever || !accrual_.lacks_a_place(*job)) return;
    if (job->submission.outside) return;
    accrual_.request(*job, now);
    queue_.update(*job);
  };
  std::ranges::for_each(std::exchange(lists_.out_of_line, {}), offer_place);

  // Those that are known to age keep their places.
  for (const bool is_ageing : {true, false}) {
    for (const WaitingKey key : lists_.arrivals) {
      WaitingJob* const job = waiting_.find(key);
      if (job != nullptr && job->is_new && (job->submission.accrue != kNever) == is_ageing) {
        consider(*job, now);
      }
    }
  }
  lists_.arrivals.clear();

  // No wakeup tells of a time that has gone back.
  stale_.gates |= now < std::exchange(lists_.last_admission, now);
  if (std::exchange(stale_.gates, false)) {
    for (const JobKey key : lists_.with_reservations) consider(*waiting_.find(key), now);
  }
  while (next_admission() <= now) {
    const WaitingKey key = lists_.wakeups.extract(lists_.wakeups.begin()).value().second;
    if (WaitingJob* const job = waiting_.find(key)) consider(*job, now);
  }
  for (const WaitingKey key : dependencies_.take_news()) {
    WaitingJob* const job = waiting_.find(key);
    if (job != nullptr && job->gate == Cause::kDependency) consider(*job, now);
  }
  accrual_.offer_freed_places(offer_place);
}

void Controller::consider(WaitingJob& job, Instant now) {
  const bool is_new = std::exchange(job.is_new, false);
  if (const auto end = switch_wait_end(job.submission, site_.layout())) {
    if (*end > now) lists_.wakeups.emplace(*end, job.key());
    if (std::exchange(job.takes_any_switches, *end <= now) != (*end <= now)) {
      queue_.replace(job, job.submission.request);
    }
  }
  const auto [gate, until] = gate_of(job, site(), dependencies_, now);
  if (until != kNever) lists_.wakeups.emplace(until, job.key());
  if (gate == Cause::kDependency) dependencies_.await(job);
  if (is_doomed(job, gate, config())) lists_.doomed.push_back(job.key());
  if (gate == job.gate && !is_new) return;
  job.gate = gate;
  job.reason = {};
  has_admitted_ |= gate == Cause::kNone;
  queue_.update(job);

  if (!is_eligible(gate) || job.eligible != kNever) return;
  const Submission& submission = job.submission;
  job.eligible = is_new ? std::max(submission.submit, submission.begin) : now;
  const Instant known = submission.accrue.value_or(job.eligible);
  // A captured job that did not age was kept back until its begin time, or else until now.
  const bool has_begun_since = job.eligible > site().captured_at.value_or(now);
  accrual_.request(job, known != kNever ? known : has_begun_since ? job.eligible : now);
}

void Controller::finish(JobKey key, bool has_succeeded, Instant now) {
  apply_changes();
  if (stale_.allocations) find_allocations();
  RunningJob job = dispatch_.vacate(key);
  account_for_end(key, job, has_succeeded ? Ending::kCompleted : Ending::kFailed, now);
}

void Controller::account_for_end(JobKey key, RunningJob& job, Ending ending, Instant now) {
  accounting_.job_ended(job, now);
  unenroll(key, job);
  if (ending != Ending::kRequeued) keep_record(now);
  if (job.is_anonymous) return;
  if (ending == Ending::kRequeued) return dependencies_.unstarted(job.submission, job.task());
  dependencies_.ended(job.submission, job.task(), ending == Ending::kCompleted, now);
}

void Controller::stop(JobKey key, RunningJob job, Ending ending, bool may_requeue, Instant now) {
  if (may_requeue && config().job_requeue && !job.submission.details->refuses_requeue) {
    ending = Ending::kRequeued;
  }
  account_for_end(key, job, ending, now);
  stops_.push_back({key, ending});
}

/// A heterogeneous job is preempted, or lost with a node, as a whole.
void Controller::stop_other_components(const RunningJob& stopped, Ending ending, bool may_requeue,
                                       Instant now) {
  const std::optional<Component>& own = stopped.submission.details->component;
  if (!own) return;
  std::vector<JobKey> others;
  for (const auto& [key, job] : running()) {
    const std::optional<Component>& component = job.submission.details->component;
    if (component && component->leader == own->leader) others.push_back(key);
  }
  for (const JobKey key : others) stop(key, dispatch_.vacate(key), ending, may_requeue, now);
}

void Controller::withdraw(const WaitingJob& job, Ending ending, const std::string& reason,
                          Instant now) {
  withdraw_tasks(*waiting_.find(job.id), job.tasks_left(), ending, reason, now);
}

/// They are the job's next tasks.
void Controller::withdraw_tasks(WaitingJob& job, std::uint32_t tasks, Ending ending,
                                const std::string& reason, Instant now) {
  // The last cycle knows jobs by their keys, and another job may get this one.
  if (schedulers_) schedulers_->backfill.forget_last_cycle();
  ledger_.count(job.rules, Measure::kSubmittedJobs, -1.0 * tasks);
  lists_.unended_tasks -= tasks;
  for (; tasks > 0; --tasks, ++job.tasks_started) {
    dependencies_.ended(job.submission, job.next_task(), false, now);
    stops_.push_back({job.next_task_key(), ending, reason});
    keep_record(now);
  }
  WaitingJob* const held = &job;
  if (job.tasks_left() == 0) retire({&held, 1});
}

bool Controller::end_doomed_jobs(Instant now) {
  const auto goes_by_task = [](const Dependency& on) {
    return on.kind == Dependency::Kind::kAfterCorr;
  };
  bool has_ended = false;
  for (const WaitingKey key : std::exchange(lists_.doomed, {})) {
    WaitingJob* const job = waiting_.find(key);
    if (job == nullptr || !is_doomed(*job, job->gate, config())) continue;
    const bool is_late = job->gate == Cause::kDeadline;
    const bool others_stay =
        !is_late && job->tasks_left() > 1 &&
        std::ranges::any_of(job->submission.details->dependencies, goes_by_task);
    withdraw_tasks(*job, others_stay ? 1 : job->tasks_left(),
                   is_late ? Ending::kDeadline : Ending::kCancelled,
                   reason_name({job->gate}, site().tres), now);
    if (others_stay) consider(*job, now);
    has_ended = true;
  }
  return has_ended;
}

void Controller::change_nodes(const NodeSet& out_of_service, const NodeSet& failed, Instant now) {
  schedulers().backfill.forget_last_cycle();
  site_.edit_layout().set_out_of_service(out_of_service);
  std::vector<JobKey> lost;
  for (const auto& [key, job] : running()) {
    if (failed.count_in(job.allocation.nodes) > 0) lost.push_back(key);
  }
  for (const JobKey key : lost) {
    // It may have gone with another component of its job.
    if (!running().contains(key)) continue;
    const RunningJob job = dispatch_.vacate(key);
    stop(key, job, Ending::kNodeFail, true, now);
    stop_other_components(job, Ending::kNodeFail, true, now);
  }
}

void Controller::end_grace_times(Instant now) {
  if (next_grace_end() > now) return;
  dispatch().end_grace_times(now);
  settle(now);
}

void Controller::close_period(Instant now) {
  apply_changes();
  if (stale_.allocations) find_allocations();
  if (!lists_.arrivals.empty()) open_gates(now);
  accounting_.close_period(now, dispatch_.running());
  if (schedulers_ && ledger_.counts_time_ahead()) schedulers_->backfill.forget_last_cycle();
  if (!dispatch_.takes_shortcuts() || !queue_.empty()) queue_.refresh(now);
}

std::span<const RankedEntry> Controller::rank(Instant now, std::size_t limit) {
  open_gates(now);
  queue_.refresh_if_stale(now);
  return queue_.rank(limit);
}

bool Controller::may_start_a_job() const {
  if (!dispatch_.takes_shortcuts()) return true;
  if (queue_.empty()) return false;
  if (running().empty() || !dispatch_.has_machine() || site_.has_changes()) return true;
  // A job that was put on a part of a node has yet to end the counting of whole ones.
  if (dispatch_.counts_nodes() && dispatch_.has_shared_nodes()) return true;
  return queue_.fewest_nodes() <= (dispatch_.counts_nodes()
                                       ? dispatch_.machine().idle_count()
                                       : dispatch_.ready_selector().most_nodes_with_room());
}

void Controller::prepare_pass(Instant now) {
  if (!lists_.arrivals.empty() || stale_.gates) open_gates(now);
  queue().commit(now);
  queue_.resolve_all();
  follow_outside_jobs(now);
}

void Controller::run_main_scheduler(Instant now, std::size_t depth, std::vector<JobStart>& starts) {
  prepare_pass(now);
  // On an idle machine the reasons tell whether the jobs can ever start.
  schedulers().main.pass(now, QueueCursor(queue_, depth), running().empty(), starts);
  settle(now);
}

void Controller::run_backfill(Instant now, std::vector<JobStart>& starts) {
  prepare_pass(now);
  schedulers().backfill.cycle(now, QueueCursor(queue_, kWholeQueue), lists_.arrays > 0, starts,
                              nullptr);
  settle(now);
}

/// Follows up on what a pass has started and preempted.
void Controller::settle(Instant now) {
  for (auto& [key, job] : std::exchange(dispatch_.preempted(), {})) {
    const bool requeues = dispatch_.preemption().requeues(job);
    stop_other_components(job, Ending::kPreempted, requeues, now);
    stop(key, std::move(job), Ending::kPreempted, requeues, now);
  }
  std::vector<WaitingJob*>& jobs = dispatch_.touched();
  for (WaitingJob* const job : jobs) {
    const std::uint32_t started = std::exchange(job->tasks_just_started, 0);
    dependents_[job->submission.assoc] += started;
    if (job->tasks_left() > 0 && accrual_.release_started(*job, started)) queue_.update(*job);
  }
  std::erase_if(jobs, [](const WaitingJob* job) { return job->tasks_left() > 0; });
  retire(jobs);
  jobs.clear();
}

/// Brings up to `now` what depends on the time for running jobs that were put: how far off they may
/// be expected to end and, where an outside controller closes the periods, the time that limits
/// count as still ahead of them.
void Controller::follow_outside_jobs(Instant now) {
  if (!lists_.has_keyed_jobs) return;
  const Instant horizon = now + kLongestExpectedRun;
  std::set<JobKey>& cut_short = lists_.cut_short;
  for (const Machine::Held& held : std::views::reverse(dispatch().machine().held())) {
    if (held.expected_end <= horizon) break;
    cut_short.insert(held.job);
  }
  const auto follow = [&](RunningJob& job) {
    job.expected_end = std::min(job.limit_ends, horizon);
    if (job.submission.outside) job.charged_until = now;
  };
  for (const JobKey key : cut_short) {
    const RunningJob& job = running().at(key);
    if (job.expected_end != std::min(job.limit_ends, horizon)) dispatch_.change(key, follow);
  }
  if (!ledger_.counts_time_ahead()) return;
  for (auto& [key, job] : dispatch_.running()) {
    if (!job.submission.outside) continue;
    ledger_.count_running(job.rules, job.claim(kNever), -1);
    job.charged_until = now;
    ledger_.count_running(job.rules, job.claim(kNever), 1);
  }
}

/// The main scheduler puts back only some weights, so a cycle begins with what the last one left.
void Controller::leave_weights_of_a_cycle(Instant now, std::span<const Entry> order,
                                          std::span<const Entry> tried) {
  drop_machine();
  dispatch_.set_leaves_weights(true);
  Schedulers& passes = schedulers();
  std::vector<JobStart> starts;
  std::vector<Estimate> estimates;
  dispatch_.begin_rehearsal();
  passes.main.pass(now, QueueCursor(order), false, starts);
  passes.backfill.cycle(now, QueueCursor(tried), true, starts, &estimates);
  dispatch_.end_rehearsal(starts);
  for (const Entry& entry : order) entry.job->reason = {};
}

CyclePlan Controller::plan(Instant now, std::span<const Entry> order, PlanDepth depth) {
  follow_outside_jobs(now);
  CyclePlan plan;
  absl::flat_hash_map<JobKey, std::size_t> places;
  std::vector<std::pair<WaitingJob*, Reason>> reasons_before;
  for (const Entry& entry : order) {
    if (!places.try_emplace(entry.job->id, plan.jobs.size()).second) continue;
    plan.jobs.emplace_back(entry.job->id, Prospect{});
    reasons_before.emplace_back(entry.job, std::exchange(entry.job->reason, {}));
  }
  if (order.empty()) return plan;
  const std::span<const Entry> planned = order.first(std::min(depth.entries, order.size()));
  const std::span<const Entry> tried = planned.first(std::min(depth.trials, planned.size()));
  const bool leaves_weights = heeds_left_weights(site_.layout(), ledger(), order);
  if (leaves_weights)
    leave_weights_of_a_cycle(now, order, order.first(std::min(depth.trials, order.size())));
  Schedulers& passes = schedulers();
  const std::set<std::pair<Instant, JobKey>> noticed_before = dispatch_.on_notice();

  std::vector<JobStart> starts;
  dispatch_.begin_rehearsal();
  passes.main.pass(now, QueueCursor(order), true, starts);
  plan.unavailable = passes.main.take_unavailable();
  if (config().backfills()) {
    passes.backfill.cycle(now, QueueCursor(tried), true, starts, &plan.estimates);
    if (!tried.empty()) plan.counts = passes.backfill.counts();
  }
  if (tried.size() < planned.size()) {
    plan_on_map(*Occupancy(plan, dispatch_, now).map(execution_, 1), planned.subspan(tried.size()),
                dispatch_, now, plan.estimates);
  }

  // A job in several partitions has the soonest of its starts.
  for (const Estimate& estimate : plan.estimates) {
    Prospect& prospect = plan.jobs[places[estimate.job]].second;
    if (estimate.start < prospect.start && !estimate.is_barred) {
      prospect = {{}, estimate.start, estimate.nodes, estimate.partition};
    }
  }
  if (!dispatch_.waiting_components().empty()) align_components(plan, reasons_before, dispatch_);
  for (const JobStart& start : starts) {
    const RunningJob& job =
        plan.started.emplace_back(start.waited_as, running().at(start.job)).second;
    Prospect& prospect = plan.jobs[places[start.waited_as]].second;
    if (prospect.started++ == 0) {
      prospect = {{}, now, job.allocation.nodes, job.partition, 1, job.tres[kCpuTres]};
    }
  }
  for (const auto& [key, job] : dispatch_.preempted()) plan.preempted.emplace_back(key, now);
  for (const auto& [time, key] : dispatch_.on_notice()) {
    if (!noticed_before.contains({time, key})) plan.preempted.emplace_back(key, time);
  }
  std::ranges::sort(plan.preempted);

  dispatch_.end_rehearsal(starts);
  if (leaves_weights) {
    drop_machine();
    dispatch_.set_leaves_weights(false);
  }
  for (std::size_t i = 0; i < plan.jobs.size(); ++i) {
    const auto& [job, before] = reasons_before[i];
    plan.jobs[i].second.reason = std::exchange(job->reason, before);
  }
  return plan;
}

}  // namespace fairwarp::slurm
