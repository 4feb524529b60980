#include "scheduler/slurm/backfill/backfill.hpp"

#include <algorithm>
#include <array>

#include "scheduler/slurm/backfill/any_nodes/ready_horizon.hpp"
#include "scheduler/slurm/backfill/any_nodes/ready_placer.hpp"
#include "scheduler/slurm/backfill/plain_placer.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_horizon.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_placer.hpp"

namespace fairwarp::slurm {

namespace {

/// Whether a test of the limits that passes takes this Reason away.
bool is_forgotten(const Reason& reason, const Release& release) {
  using enum LimitKind;
  if (reason.cause != Cause::kLimit) return false;
  if (release.forgets_every_limit) return true;
  const OwnedLimit& limit = reason.breach.limit;
  if (limit.tres == kNodeTres)
    return limit.kind == kGrpTres || limit.kind == kMaxTres || limit.kind == kMaxTresPerUser;
  if (limit.tres == kMemoryTres) return limit.kind == kGrpTres;
  return limit.tres == kCpuTres && limit.kind != kMaxJobsPerAccount &&
         limit.kind != kMaxTresPerAccount && limit.kind != kMaxTresPerNode;
}

}  // namespace

Backfill::Backfill(Dispatch& dispatch, const Execution& execution)
    : dispatch_(dispatch),
      config_(dispatch.layout().config()),
      placer_(make_placer(execution)),
      trials_(dispatch, *placer_) {
  if (bounds_ != nullptr) shortcuts_.emplace(dispatch, trials_, *bounds_);
}

/// A tuned placer comes with its bounds and its horizon.
std::unique_ptr<Placer> Backfill::make_placer(const Execution& execution) {
  if (!dispatch_.takes_shortcuts()) return std::make_unique<PlainPlacer>(dispatch_, execution);
  if (dispatch_.counts_nodes()) {
    auto placer = std::make_unique<RunPlacer>(config_, dispatch_.machine(), execution);
    bounds_ = placer.get();
    horizon_ = std::make_unique<RunHorizon>(placer->map(), dispatch_.machine());
    return placer;
  }
  auto placer = std::make_unique<ReadyPlacer>(dispatch_, execution);
  bounds_ = placer.get();
  horizon_ = std::make_unique<ReadyHorizon>(dispatch_, placer->map());
  return placer;
}

void Backfill::cycle(Instant now, QueueCursor queue, bool has_arrays, std::vector<JobStart>& starts,
                     std::vector<Estimate>* estimates) {
  // The reasons that a cycle gives on an idle machine tell whether jobs can ever start.
  const bool wants_all =
      estimates != nullptr || (dispatch_.running().empty() && dispatch_.has_limits());
  Cycle cycle{now, starts, estimates, horizon_ != nullptr && !wants_all};
  if (cycle.stops_early) {
    if (dispatch_.is_at_limits(queue)) return;
    horizon_->reset(now, queue,
                    !has_arrays && !dispatch_.has_limits() && !config_.caps_examined_jobs());
  }
  const auto end = [&] { return cycle.stops_early ? horizon_->end() : kWholeQueue; };
  const std::size_t first_end = end();
  if (first_end == 0 || !queue.has(0) ||
      (cycle.stops_early && last_cycle_.is_repeated(now, queue.known(), first_end))) {
    return;
  }

  cycle.examined.resize(dispatch_.layout().site().partitions.size());
  cycle.reserved.resize(cycle.examined.size());
  trials_.begin_cycle(now);
  // Under bf_one_resv_per_job, even a start past the window is the job's one plan.
  if (shortcuts_) shortcuts_->begin_cycle(estimates != nullptr || config_.bf_one_resv_per_job);

  std::size_t i = 0;
  for (; i < end() && !cycle.is_over && queue.has(i); ++i) {
    // The count does not matter once the jobs that are left cannot bring it to the cap.
    const bool count_matters =
        !cycle.stops_early || has_arrays ||
        horizon_->farthest_end() - i > config_.bf_max_job_test - cycle.tested;
    test_entry({queue.known().subspan(i), i, count_matters, false, now}, cycle);
    i = last_alike(queue, i, cycle);
  }
  counts_ = {cycle.past_limits, cycle.tested, trials_.slices().records(), end_of(cycle)};
  start_heterogeneous_jobs(cycle);

  if (!shortcuts_ || !cycle.stops_early || cycle.started > 0 || cycle.is_unrepeatable) return;
  const Instant until = std::min(shortcuts_->repeats_until(), horizon_->repeats_until());
  if (until > now + config_.bf_interval && (cycle.is_over || first_end != kWholeQueue)) {
    last_cycle_.remember(now, queue.known().first(cycle.is_over ? i : first_end), cycle.is_over,
                         until);
  }
}

CycleCounts::End Backfill::end_of(const Cycle& cycle) const {
  using enum CycleCounts::End;
  if (!cycle.is_over) return kQueue;
  if (reaches(cycle.started, config_.bf_max_job_start)) return kMaxJobStart;
  return cycle.tested >= config_.bf_max_job_test ? kMaxJobTest : kMapFull;
}

/// Entries like one that a limit has kept from any trial would only be given its Reason. Returns
/// the last position that the test at `position` stands for.
std::size_t Backfill::last_alike(const QueueCursor& queue, std::size_t position,
                                 const Cycle& cycle) const {
  const bool skips =
      cycle.stops_early && cycle.is_held_by_limit && dispatch_.waiting_components().empty();
  return skips ? queue.skip_likes(position + 1, queue[position].likeness()) - 1 : position;
}

void Backfill::test_entry(Turn turn, Cycle& cycle) {
  cycle.is_held_by_limit = false;
  const Entry& entry = turn.entries.front();
  if (entry.job->leader()) {
    cycle.is_unrepeatable = true;
    turn.from = cycle.components.reach(entry, cycle.now);
    if (turn.from > trials_.last_time()) return;
  } else if (entry.needs->preferred != nullptr) {
    const Entry preferred = entry.preferred();
    test_tasks({{&preferred, 1}, turn.position, turn.count_matters, true, turn.from}, cycle);
    if (!config_.release.arrays_outlast_preference && !entry.job->submission.tasks.empty()) return;
  }
  test_tasks(turn, cycle);
}

/// An array goes on with its next task for as long as one starts or reserves.
void Backfill::test_tasks(const Turn& turn, Cycle& cycle) {
  const Entry& entry = turn.entries.front();
  WaitingJob& job = *entry.job;
  const bool starts_or_nothing =
      turn.is_preference || (config_.bf_one_resv_per_job && cycle.planned.contains(job.id));
  // An array asks only once.
  const bool has_room =
      !reaches(cycle.reserved[entry.partition()], config_.bf_job_part_count_reserve);
  for (bool is_next_task = false; job.tasks_left() > 0 && !cycle.is_over;) {
    if (!may_be_tried(entry, cycle)) return;
    const bool may_reserve =
        !starts_or_nothing && has_room && dispatch_.may_hold_nodes(entry, cycle.now);
    Verdict verdict = verdict_on(turn, may_reserve, cycle);
    if (turn.count_matters && verdict.had_fit) {
      cycle.is_over = ++cycle.tested >= config_.bf_max_job_test;
      if (cycle.stops_early) horizon_->tested(turn.position);
    }
    put_off_start(entry, verdict, cycle);

    const std::size_t estimates = cycle.estimates == nullptr ? 0 : cycle.estimates->size();
    const bool starts_now = verdict.kind == Verdict::Kind::kStartNow;
    const Outcome outcome =
        starts_now ? start(entry, may_reserve, cycle) : plan(entry, verdict, cycle);
    if (cycle.estimates != nullptr && cycle.estimates->size() > estimates) {
      cycle.estimates->back().is_barred |= entry.bar != Cause::kNone;
      cycle.estimates->back().is_next_task = std::exchange(is_next_task, true);
    }
    if (outcome == Outcome::kNothing) return;
    if (outcome == Outcome::kReserved && !plans_next_task(job, cycle)) return;
  }
}

/// Some entries keep the nodes that they could start on: a component until the others have been
/// tested, and a barred entry because Slurm finds its bar only as the start fails.
void Backfill::put_off_start(const Entry& entry, Verdict& verdict, Cycle& cycle) {
  if (!entry.job->leader() && entry.bar == Cause::kNone) return;
  if (entry.job->leader())
    cycle.components.record(entry, std::min(verdict.start, verdict.first_found));
  if (verdict.kind == Verdict::Kind::kStartNow) verdict.kind = Verdict::Kind::kReserve;
}

/// The tests that come before any trial.
bool Backfill::may_be_tried(const Entry& entry, Cycle& cycle) {
  WaitingJob& job = *entry.job;
  if (const Reason reason = dispatch_.test_before_selection(entry, cycle.now)) {
    job.reason = reason;
    cycle.is_held_by_limit = reason.cause == Cause::kLimit;
    return false;
  }
  ++cycle.past_limits;
  if (!admit(entry, cycle)) return false;
  if (!trials_.plans_licenses_of(entry)) {
    if (!dispatch_.has_licenses(entry)) return false;
  } else if ((config_.never_gives_up || config_.release.backfill_names_licenses) &&
             trials_.lacks_licenses(entry)) {
    job.reason = {Cause::kLicenses};
  }
  if (!entry.needs->breaks_node_limit) return true;
  job.reason = dispatch_.test_after_selection(entry, nullptr);
  return false;
}

/// A job that a limit would stop on any nodes neither starts nor reserves. It still counts towards
/// bf_max_job_test if it has candidates.
bool Backfill::leaves_only_a_count(const Entry& entry) const {
  return dispatch_.is_at_a_limit(entry) && !config_.bf_one_resv_per_job && !entry.job->leader();
}

/// The shortcuts know nothing of licences, of trials that begin later or depend on earlier ones, or
/// of the CPUs that a trial finds if it is then passed over.
Verdict Backfill::verdict_on(const Turn& turn, bool may_reserve, Cycle& cycle) {
  const Entry& entry = turn.entries.front();
  if (cycle.stops_early && leaves_only_a_count(entry)) {
    cycle.is_unrepeatable |= turn.count_matters;
    return {.had_fit = turn.count_matters && trials_.has_candidates(entry, may_reserve, turn.from)};
  }
  if (shortcuts_) {
    const bool wants_each_trial =
        dispatch_.tried_cpus_of(entry) != nullptr || trials_.has_growing_clearance(entry);
    if (!entry.job->leader() && !trials_.plans_licenses_of(entry) && !wants_each_trial) {
      return shortcuts_->run(turn.entries, may_reserve, turn.count_matters);
    }
    shortcuts_->forget_last_job();
    cycle.is_unrepeatable = true;
  }
  Verdict verdict = trials_.run(entry, may_reserve, turn.from);
  verdict.had_fit = verdict.had_fit || trials_.has_candidates(entry, may_reserve, turn.from);
  return verdict;
}

/// Counts a task that has reserved. The count goes on in the array's next partition, unless another
/// array has reserved in between.
bool Backfill::plans_next_task(const WaitingJob& job, Cycle& cycle) const {
  if (job.submission.tasks.size() <= 1) return false;
  if (std::exchange(cycle.array, job.id) != job.id) cycle.array_plans = 0;
  const std::uint32_t plans = ++cycle.array_plans;
  return plans < std::min(config_.bf_max_job_array_resv, job.tasks_left()) &&
         !(config_.release.throttle_caps_plans && dispatch_.fills_throttle(job, plans));
}

/// A job over one of the caps on examined jobs is skipped, and counts towards none of them.
bool Backfill::admit(const Entry& entry, Cycle& cycle) const {
  if (!config_.caps_examined_jobs()) return true;
  const AssocId assoc = entry.job->submission.assoc;
  const bool is_default = dispatch_.layout().site().associations.rules(assoc).is_default;
  const std::array<std::pair<std::size_t&, std::uint32_t>, 4> caps{{
      {cycle.examined[entry.partition()], config_.bf_max_job_part},
      {cycle.examined_by_user[{entry.job->user, is_default}], config_.bf_max_job_user},
      {cycle.examined_by_user_in[{entry.job->user, entry.partition()}],
       config_.bf_max_job_user_part},
      {cycle.examined_by_assoc[assoc], config_.bf_max_job_assoc},
  }};
  if (std::ranges::any_of(caps, [](const auto& cap) { return reaches(cap.first, cap.second); })) {
    return false;
  }
  for (const auto& [count, cap] : caps) ++count;
  return true;
}

Backfill::Outcome Backfill::start(const Entry& entry, bool may_reserve, Cycle& cycle) {
  cycle.is_unrepeatable |= dispatch_.preemption().preemptor(entry, cycle.now).may_preempt_any();
  Placement placement = placer_->allocate(entry, cycle.now);
  const Allocation& allocation = placement.allocation;
  if (const Reason reason =
          dispatch_.test_after_selection(entry, allocation.nodes.empty() ? nullptr : &allocation);
      reason && (allocation.nodes.empty() || dispatch_.has_licenses(entry))) {
    entry.job->reason = reason;
    return Outcome::kNothing;
  }
  if (allocation.nodes.empty() && may_reserve) {
    // A job whose start fails keeps the nodes that its trial has found, from now on.
    cycle.is_unrepeatable = true;
    const Outcome outcome = plan(entry, {Verdict::Kind::kReserve, cycle.now, true}, cycle);
    if (cycle.estimates != nullptr) cycle.estimates->back().is_barred = true;
    return outcome;
  }
  if (allocation.nodes.empty() || !dispatch_.has_licenses(entry)) return Outcome::kNothing;
  const Interval during{cycle.now, cycle.now + trials_.time_limit(entry, allocation.nodes)};
  const std::vector<JobKey> victims = placement.victims;
  const bool has_started = dispatch_.start(entry, std::move(placement), during, true, cycle.starts);
  // Victims without a grace time have left even if the job has to wait for others.
  if (!victims.empty() && shortcuts_) shortcuts_->jobs_preempted();
  if (!victims.empty() && cycle.stops_early) horizon_->jobs_preempted();
  if (!has_started) return wait_for_victims(entry, victims, cycle);
  const JobKey started = cycle.starts.back().job;
  const RunningJob& running = dispatch_.running().at(started);
  placer_->job_started(started, running.expected_end);
  if (config_.reserves_running_jobs() || config_.plans_licenses()) trials_.reserve_running(running);
  if (cycle.stops_early) horizon_->follow_map();
  cycle.is_over |= reaches(++cycle.started, config_.bf_max_job_start);
  return Outcome::kStarted;
}

/// The job keeps its nodes from now on, and will start once the last grace time is over.
Backfill::Outcome Backfill::wait_for_victims(const Entry& entry, std::span<const JobKey> victims,
                                             Cycle& cycle) {
  const Outcome outcome = plan(entry, {Verdict::Kind::kReserve, cycle.now, true}, cycle);
  if (cycle.estimates == nullptr) return outcome;
  Instant& start = cycle.estimates->back().start;
  for (const JobKey key : victims) {
    const auto victim = dispatch_.running().find(key);
    if (victim == dispatch_.running().end()) continue;
    start = std::max(start, std::min(victim->second.grace_ends, victim->second.expected_end));
  }
  return outcome;
}

Backfill::Outcome Backfill::plan(const Entry& entry, const Verdict& verdict, Cycle& cycle) {
  bool reserves = verdict.kind == Verdict::Kind::kReserve;
  if (config_.bf_one_resv_per_job && verdict.start != kNever) cycle.planned.insert(entry.job->id);
  if (reserves && entry.rules != kNoRules) {
    // A job that keeps nodes from now on may have moved others since its trial.
    const Amount cpus = verdict.start == cycle.now ? 0 : trials_.chosen_cpus(entry);
    const Reason reason = dispatch_.test_plan(entry, placer_->chosen(), cpus);
    if (reason) {
      entry.job->reason = reason;
    } else if (is_forgotten(entry.job->reason, config_.release)) {
      entry.job->reason = {Cause::kPriority};
    }
    reserves = !reason;
  }
  reserves = reserves && !dispatch_.layout().site().qos[entry.qos].no_reserve &&
             !reaches(cycle.reserved[entry.partition()], config_.bf_job_part_count_reserve);
  if (cycle.estimates != nullptr) {
    const std::span<const NodeRun> nodes =
        reserves ? placer_->chosen() : std::span<const NodeRun>();
    cycle.estimates->push_back(
        {.job = entry.job->id,
         .start = verdict.start,
         .nodes = {nodes.begin(), nodes.end()},
         .partition = entry.partition(),
         .is_stopped =
             verdict.is_dropped || (verdict.kind == Verdict::Kind::kReserve && !reserves)});
  }
  // The job that finds the map full still shows its plan.
  if (reserves && trials_.slices().records() >= config_.node_space_size()) {
    cycle.is_over = true;
    return Outcome::kNothing;
  }
  if (reserves) {
    const Interval promised = trials_.reserve(entry, verdict.start);
    if (cycle.estimates != nullptr) cycle.estimates->back().promised = promised;
    if (cycle.stops_early) horizon_->follow_map();
    ++cycle.reserved[entry.partition()];
  }
  return reserves ? Outcome::kReserved : Outcome::kNothing;
}

/// A job starts at the end of a cycle in which each of its components could have started at once.
void Backfill::start_heterogeneous_jobs(Cycle& cycle) {
  for (const ComponentStarts::Job& job : cycle.components.jobs()) {
    if (reaches(cycle.started, config_.bf_max_job_start)) return;
    std::vector<Entry> ready;
    for (const auto& [entry, start] : job) {
      if (start == cycle.now && entry.bar == Cause::kNone) ready.push_back(entry);
    }
    const std::int64_t leader = job.front().entry.job->leader().value_or(0);
    if (ready.size() < dispatch_.waiting_components()[leader] ||
        !dispatch_.start_together(ready, cycle.now, cycle.starts)) {
      continue;
    }
    cycle.started += ready.size();
    if (cycle.estimates == nullptr) continue;
    std::erase_if(*cycle.estimates, [&](const Estimate& estimate) {
      return std::ranges::any_of(ready,
                                 [&](const Entry& each) { return each.job->id == estimate.job; });
    });
  }
}

}  // namespace fairwarp::slurm
