#include "scheduler/slurm/backfill/backfill.hpp"

#include <algorithm>
#include <array>

#include "scheduler/slurm/backfill/any_nodes/ready_horizon.hpp"
#include "scheduler/slurm/backfill/any_nodes/ready_placer.hpp"
#include "scheduler/slurm/backfill/plain_placer.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_horizon.hpp"
#include "scheduler/slurm/backfill/whole_nodes/run_placer.hpp"

namespace fairwarp::slurm {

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
    auto placer = std::make_unique<RunPlacer>(config_, dispatch_.machine());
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
    test_tasks(queue.known().subspan(i), i, count_matters, cycle);
  }

  if (!shortcuts_ || !cycle.stops_early || cycle.started > 0 || cycle.has_sought_victims) return;
  const Instant until = std::min(shortcuts_->repeats_until(), horizon_->repeats_until());
  if (until > now + config_.bf_interval && (cycle.is_over || first_end != kWholeQueue)) {
    last_cycle_.remember(now, queue.known().first(cycle.is_over ? i : first_end), cycle.is_over,
                         until);
  }
}

/// Tests the first of `entries`. An array goes on with its next task for as long as one starts or
/// reserves.
void Backfill::test_tasks(std::span<const Entry> entries, std::size_t position, bool count_matters,
                          Cycle& cycle) {
  const Entry& entry = entries.front();
  WaitingJob& job = *entry.job;
  const bool has_plan = config_.bf_one_resv_per_job && cycle.planned.contains(job.id);
  for (std::uint32_t reserved = 0; reserved < job.tasks_left() && !cycle.is_over;) {
    if (const Reason reason = dispatch_.test_before_selection(entry, cycle.now)) {
      job.reason = reason;
      return;
    }
    if (!admit(entry, cycle) || !dispatch_.has_licenses(entry)) return;
    if (entry.needs->breaks_node_limit) {
      job.reason = dispatch_.test_after_selection(entry, nullptr);
      return;
    }
    const bool may_reserve =
        !has_plan && dispatch_.may_hold_nodes(entry, cycle.now) &&
        !reaches(cycle.reserved[entry.partition()], config_.bf_job_part_count_reserve);
    const Verdict verdict = verdict_on(entries, may_reserve, count_matters);
    if (count_matters && verdict.had_fit) {
      cycle.is_over = ++cycle.tested >= config_.bf_max_job_test;
      if (cycle.stops_early) horizon_->tested(position);
    }

    const bool starts_now = verdict.kind == Verdict::Kind::kStartNow;
    const Outcome outcome = starts_now ? start(entry, cycle) : plan(entry, verdict, cycle);
    if (outcome == Outcome::kNothing) return;
    // An array's throttle does not cap its reservations.
    if (outcome == Outcome::kReserved && ++reserved >= config_.bf_max_job_array_resv) return;
  }
}

Verdict Backfill::verdict_on(std::span<const Entry> entries, bool may_reserve, bool count_matters) {
  if (shortcuts_) return shortcuts_->run(entries, may_reserve, count_matters);
  Verdict verdict = trials_.run(entries.front(), may_reserve);
  verdict.had_fit = verdict.had_fit || trials_.has_candidates(entries.front(), may_reserve);
  return verdict;
}

/// A job over one of the caps on examined jobs is skipped, and counts towards none of them.
bool Backfill::admit(const Entry& entry, Cycle& cycle) const {
  if (!config_.caps_examined_jobs()) return true;
  const std::array<std::pair<std::size_t&, std::uint32_t>, 4> caps{{
      {cycle.examined[entry.partition()], config_.bf_max_job_part},
      {cycle.examined_by_user[entry.job->user], config_.bf_max_job_user},
      {cycle.examined_by_user_in[{entry.job->user, entry.partition()}],
       config_.bf_max_job_user_part},
      {cycle.examined_by_assoc[entry.job->submission.assoc], config_.bf_max_job_assoc},
  }};
  if (std::ranges::any_of(caps, [](const auto& cap) { return reaches(cap.first, cap.second); })) {
    return false;
  }
  for (const auto& [count, cap] : caps) ++count;
  return true;
}

Backfill::Outcome Backfill::start(const Entry& entry, Cycle& cycle) {
  cycle.has_sought_victims |= dispatch_.preemption().preemptor(entry, cycle.now).may_preempt_any();
  Placement placement = placer_->allocate(entry, cycle.now);
  const Allocation& allocation = placement.allocation;
  if (allocation.nodes.empty()) return Outcome::kNothing;
  if (const Reason reason = dispatch_.test_after_selection(entry, &allocation)) {
    entry.job->reason = reason;
    return Outcome::kNothing;
  }
  const Interval during{cycle.now, cycle.now + trials_.time_limit(entry, allocation.nodes)};
  const bool preempts = !placement.victims.empty();
  const bool has_started = dispatch_.start(entry, std::move(placement), during, true, cycle.starts);
  // Victims without a grace time have left even if the job has to wait for others.
  if (preempts && shortcuts_) shortcuts_->jobs_preempted();
  if (preempts && cycle.stops_early) horizon_->jobs_preempted();
  if (!has_started) return Outcome::kNothing;
  placer_->job_started(cycle.starts.back().job);
  if (cycle.stops_early) horizon_->follow_map();
  cycle.is_over |= reaches(++cycle.started, config_.bf_max_job_start);
  return Outcome::kStarted;
}

Backfill::Outcome Backfill::plan(const Entry& entry, const Verdict& verdict, Cycle& cycle) {
  bool reserves = verdict.kind == Verdict::Kind::kReserve;
  if (config_.bf_one_resv_per_job && verdict.start != kNever) cycle.planned.insert(entry.job->id);
  if (reserves) {
    const Reason reason =
        entry.rules == kNoRules ? Reason{} : dispatch_.test_plan(entry, placer_->chosen());
    if (reason) entry.job->reason = reason;
    reserves = !reason && !dispatch_.layout().site().qos[entry.qos].no_reserve;
  }
  if (cycle.estimates != nullptr) {
    const std::span<const NodeRun> nodes =
        reserves ? placer_->chosen() : std::span<const NodeRun>();
    cycle.estimates->push_back(
        {entry.job->id, verdict.start, {nodes.begin(), nodes.end()}, entry.partition()});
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

}  // namespace fairwarp::slurm
