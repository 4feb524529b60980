// The calls that ask the controller what it would do.

#include <algorithm>
#include <utility>

#include "apps/library/engine.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/slurm/jobs/keyed_allocation.hpp"
#include "scheduler/slurm/views/shown_plans.hpp"

namespace fairwarp::library {
namespace {

fairwarp_factors factors_of(const slurm::Scoring& scoring, const slurm::Entry& entry,
                            double fairshare, Instant now) {
  const QueueEntry scored = scoring.queue_entry(entry);
  if (scored.is_fixed) return {};
  const Multifactor& rules = scoring.rules().multifactor;
  return weighted_factors(rules, age_factor(age_origin(rules, scored), now, rules.max_age),
                          fairshare, scoring.standing_terms_of(entry));
}

std::uint64_t minutes_given(const slurm::RunningJob& job) {
  const Duration given = job.limit_ends - job.start;
  // A job without a limit is planned as one of a year.
  if (job.submission.time_limit == kUnlimitedTime && given == slurm::kLongestExpectedRun) {
    return FAIRWARP_UNLIMITED;
  }
  return std::min(given, kUnlimitedTime) / std::chrono::minutes{1};
}

}  // namespace

void Engine::leave_gpu(const DeviceError& error) {
  controller_.leave_gpu();
  execution_ = slurm::on_host(execution_);
  execution_.notify(gpu_failure_notice(error));
}

std::vector<fairwarp_entry> Engine::rank(Instant now, std::size_t limit,
                                         std::vector<fairwarp_factors>* factors) {
  return surviving_gpu([&] {
    const std::span<const RankedEntry> head = controller_.rank(now, limit);
    const slurm::PendingQueue& queue = controller_.queue();
    std::vector<fairwarp_entry> entries(head.size());
    for_each_group(controller_.workers(), head.size(), [&](Positions group) {
      for (const std::size_t i : group) prefetch(queue.peek(head[i].id));
      for (const std::size_t i : group) {
        const slurm::Entry& entry = queue.peek(head[i].id);
        entries[i] = {0, entry.job->id.value, index(entry.partition()), head[i].priority};
      }
    });
    if (factors == nullptr) return entries;
    const std::span<const double> fairshares = controller_.fairshares();
    factors->clear();
    for (const RankedEntry ranked : head) {
      const slurm::Entry& entry = queue.peek(ranked.id);
      const double fairshare = fairshares[index(entry.job->submission.assoc)];
      factors->push_back(factors_of(queue.scoring(), entry, fairshare, now));
    }
    return entries;
  });
}

void Engine::score(Instant now, const fairwarp_scale& scale,
                   const InputArray<fairwarp_standing>& jobs, std::span<std::uint32_t> priorities,
                   const OutputArray<fairwarp_factors>* factors, double* tres_factors) {
  scorer_.set_scale(scale);
  const std::size_t row = tres_factors == nullptr ? 0 : tres_.size();
  std::size_t place = 0;
  check_each("jobs", jobs, [&](const fairwarp_standing& job) {
    fairwarp_factors weighted{};
    priorities[place] = scorer_.score(job, now, factors == nullptr ? nullptr : &weighted,
                                      {tres_factors + place * row, row});
    if (factors != nullptr) factors->write(place, weighted);
    ++place;
  });
}

/// Neighbours on which the job has the same share make one range.
Engine::StartArrays Engine::arrays_of(const slurm::Allocation& allocation) {
  const auto [ranges, shares] = slurm::keyed(allocation, controller_.live_site());
  StartArrays arrays;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (!shares.empty()) {
      std::vector<std::uint64_t> amounts = tres_.write(shares[i]);
      if (i > 0 && ranges[i - 1].last + 1 == ranges[i].first &&
          shares[i - 1].cpus == shares[i].cpus && arrays.amounts.back() == amounts) {
        arrays.ranges.back().last = ranges[i].last;
        continue;
      }
      arrays.shares.push_back({sizeof(fairwarp_share), shares[i].cpus,
                               arrays.amounts.emplace_back(std::move(amounts)).data()});
    }
    arrays.ranges.push_back({ranges[i].first, ranges[i].last});
  }
  return arrays;
}

std::vector<fairwarp_range> Engine::ranges_of_all(std::span<const slurm::RunningJob* const> tasks) {
  NodeList nodes = tasks.front()->allocation.nodes;
  if (tasks.size() > 1) {
    // Tasks may share a node.
    NodeSet all = NodeSet::none(site().nodes.size());
    for (const slurm::RunningJob* const task : tasks) all.insert(task->allocation.nodes);
    all.list_runs(nodes);
  }
  return arrays_of({nodes}).ranges;
}

std::span<const fairwarp_start> Engine::plan(Instant now, std::size_t depth) {
  std::vector<slurm::Entry> order;
  for (const RankedEntry ranked : surviving_gpu([&] { return controller_.rank(now, depth); })) {
    const slurm::Entry entry = controller_.queue().entry(ranked);
    if (entry.bar == slurm::Cause::kNone) order.push_back(entry);
  }
  const slurm::CyclePlan plan = controller_.plan(now, order);

  LastPlan& last =
      last_plan_.emplace(LastPlan{slurm::Occupancy(plan, controller_.dispatch(), now)});
  last.counts = plan.counts;
  absl::flat_hash_map<slurm::JobKey, std::vector<const slurm::RunningJob*>> started;
  for (const auto& [job, task] : plan.started) started[job].push_back(&task);
  auto shown_plans = slurm::shown_plans(plan.estimates, controller_.layout().config().release);
  last.reasons.reserve(plan.jobs.size());
  for (const auto& [job, prospect] : plan.jobs) {
    last.reasons.emplace(job, prospect.reason);
    if (prospect.start == kNever) continue;
    const slurm::RunningJob* const first = prospect.started > 0 ? started[job].front() : nullptr;
    StartArrays& arrays = last.arrays.emplace_back(first != nullptr ? arrays_of(first->allocation)
                                                                    : arrays_of({prospect.nodes}));
    if (first != nullptr) arrays.task_ranges = ranges_of_all(started[job]);
    const slurm::ShownPlan& shown = shown_plans[job];
    arrays.shown_ranges = arrays_of({shown.nodes}).ranges;
    last.starts.push_back({.job = job.value,
                           .partition = index(known_value(prospect.partition)),
                           .is_now = first != nullptr ? 1U : 0U,
                           .time = epoch_seconds(prospect.start),
                           .ranges = arrays.ranges.data(),
                           .range_count = arrays.ranges.size(),
                           .tasks_now = prospect.started,
                           .shares = arrays.shares.empty() ? nullptr : arrays.shares.data(),
                           .task_ranges = arrays.task_ranges.data(),
                           .task_range_count = arrays.task_ranges.size(),
                           .time_limit_minutes = first != nullptr ? minutes_given(*first) : 0,
                           .shown_time = seconds_or_never(shown.start),
                           .shown_ranges = arrays.shown_ranges.data(),
                           .shown_range_count = arrays.shown_ranges.size()});
  }
  for (const auto& [job, time] : plan.preempted) {
    last.victims.push_back({0, job.value, epoch_seconds(time)});
  }
  return last.starts;
}

Engine::LastPlan& Engine::last_plan() {
  if (!last_plan_) throw InputError("there is no plan to ask about; call fairwarp_plan() first");
  return *last_plan_;
}

std::vector<fairwarp_reason> Engine::get_reasons(const InputArray<fairwarp_reason>& rows) {
  const auto& planned = last_plan().reasons;
  const auto reason_of = [&](slurm::JobKey key) -> slurm::Reason {
    const slurm::WaitingJob* const job = controller_.waiting(key);
    if (job == nullptr && controller_.has_job(key)) return {};
    if (job == nullptr) throw InputError(fmt::format("there is no job {}", key.value));
    if (const slurm::Reason own = controller_.reason_of(*job)) return own;
    const auto found = planned.find(key);
    return found != planned.end() ? found->second : slurm::Reason{slurm::Cause::kPriority};
  };
  std::vector<fairwarp_reason> filled;
  filled.reserve(rows.size());
  absl::flat_hash_map<slurm::Cause, const char*> names;
  check_each("rows", rows, [&](const fairwarp_reason& row) {
    const slurm::Reason reason = reason_of({row.job});
    // Most of a queue has one of a few plain causes.
    const char*& known = names[reason.cause];
    if (known == nullptr || reason.cause == slurm::Cause::kLimit)
      known = reason_names_.insert(reason_name(reason, site().tres)).first->c_str();
    filled.push_back({0, row.job, known});
  });
  return filled;
}

std::vector<fairwarp_victim> Engine::get_victims() {
  return last_plan().victims;
}

fairwarp_cycle Engine::get_cycle() {
  using End = slurm::CycleCounts::End;
  static_assert(FAIRWARP_MAX_JOB_TEST == index(End::kMaxJobTest) &&
                FAIRWARP_MAX_JOB_START == index(End::kMaxJobStart) &&
                FAIRWARP_NODE_SPACE_SIZE == index(End::kMapFull));
  const slurm::CycleCounts& counts = last_plan().counts;
  return {0, counts.examined, counts.tested, counts.map_records, index(counts.end)};
}

std::vector<Instant> Engine::probe(const InputArray<fairwarp_shape>& shapes) {
  slurm::Occupancy& occupancy = last_plan().occupancy;
  std::vector<slurm::JobShape> wanted;
  check_each("shapes", shapes, [&](const fairwarp_shape& shape) {
    checked<std::size_t>("partition", shape.partition, 0, site().partitions.size() - 1);
    wanted.push_back({PartitionId{shape.partition}, checked("nodes", shape.nodes, 1, UINT32_MAX),
                      Duration{checked("duration", shape.duration, 1, kLatestTime)}});
  });
  return surviving_gpu([&] { return occupancy.earliest_starts(wanted, execution_); });
}

}  // namespace fairwarp::library
