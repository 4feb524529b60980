#include "scheduler/slurm/controller/dispatch.hpp"

#include <algorithm>
#include <utility>

namespace fairwarp::slurm {

Dispatch::Dispatch(const Layout& layout, Ledger& ledger, Dependencies& dependencies,
                   bool takes_shortcuts)
    : layout_(layout),
      ledger_(ledger),
      dependencies_(dependencies),
      takes_shortcuts_(takes_shortcuts),
      machine_(layout),
      selector_(layout, machine_),
      eligibility_(layout),
      preemption_(layout, machine_, running_) {
  if (takes_shortcuts && !counts_nodes()) {
    ready_selector_ =
        std::make_unique<ReadySelector>(layout, machine_, selector_, preemption_.exposures());
  }
}

Reason Dispatch::test_before_selection(const Entry& entry, Instant now) const {
  const WaitingJob& job = *entry.job;
  if (dependencies_.is_throttled(job)) return {Cause::kJobArrayTaskLimit};
  if (job.tasks_started > 0) {
    if (const Cause cause = dependencies_.test(job, now).cause; cause != Cause::kNone)
      return {cause};
  }
  if (entry.rules == kNoRules) return {};
  return Reason::of(ledger_.test(entry.rules, Stage::kBeforeSelection, claim_of(entry)));
}

/// A licence that the site does not list is served from elsewhere, and taken to be free.
bool Dispatch::has_licenses(const Entry& entry) const {
  const TresAmounts& wanted = entry.needs->request->licenses;
  return std::ranges::none_of(layout_.site().licenses, [&](const auto& all) {
    return wanted[all.tres] > 0 && licenses_in_use_[all.tres] + wanted[all.tres] > all.value;
  });
}

Reason Dispatch::test_after_selection(const Entry& entry, const Allocation* allocation) const {
  if (entry.rules == kNoRules) return {};
  const Needs& needs = *entry.needs;
  return allocation == nullptr
             ? test_tres(entry, needs.sized_tres, needs.request->required_nodes)
             : test_tres(entry, needs.tres_of(layout_, *allocation), allocation->nodes);
}

/// Slurm counts all the nodes of a plan, even those that the job's group is already on.
Reason Dispatch::test_plan(const Entry& entry, std::span<const NodeRun> nodes) const {
  const Needs& needs = *entry.needs;
  return test_tres(entry, needs.planned_tres(layout_, nodes), needs.request->required_nodes);
}

Reason Dispatch::test_tres(const Entry& entry, const TresAmounts& tres,
                           std::span<const NodeRun> nodes) const {
  const Claim asked = claim_of(entry);
  return Reason::of(ledger_.test(entry.rules, Stage::kAfterSelection,
                                 {tres, nodes, asked.time_limit, asked.usage_factor}));
}

bool Dispatch::is_at_a_limit(const Entry& entry) const {
  return entry.rules != kNoRules &&
         (ledger_.test(entry.rules, Stage::kBeforeSelection, claim_of(entry)) ||
          ledger_.lacks_room(entry.rules, entry.needs->least_tres));
}

Reason Dispatch::test_alone(const Entry& entry) const {
  return Reason::of(ledger_.test_alone(entry.rules, claim_of(entry)));
}

bool Dispatch::could_ever_fit(const Needs& needs) {
  if (counts_nodes()) return needs.min_nodes <= layout_.nodes();
  const auto [place, is_new] = could_ever_fit_.try_emplace(&needs);
  if (is_new) {
    NodeSet nodes = eligibility_.suitable(needs);
    nodes.erase(needs.request->excluded_nodes);
    place->second = selector_.fits_when_idle(needs, nodes) &&
                    std::ranges::none_of(layout_.site().licenses, [&](const auto& all) {
                      return needs.request->licenses[all.tres] > all.value;
                    });
  }
  return place->second;
}

bool Dispatch::may_hold_nodes(const Entry& entry, Instant now) const {
  const Config& config = layout_.config();
  const std::uint64_t threshold = entry.rules == kNoRules
                                      ? config.bf_min_prio_reserve
                                      : ledger_.limit(entry.rules, LimitKind::kMinPrioThreshold)
                                            .value_or(config.bf_min_prio_reserve);
  // priority/basic counts down from near 2^32, above any threshold in use.
  return (!config.multifactor_priority || entry.priority >= threshold) &&
         (config.bf_min_age_reserve == Duration::zero() ||
          now - entry.job->eligible >= config.bf_min_age_reserve);
}

std::optional<Placement> Dispatch::place(const Entry& entry, const NodeSet& candidates,
                                         Instant now) {
  const bool fits = ready_selector_ ? ready_selector_->choose(*entry.needs, candidates, kNoRelease,
                                                              false, Purpose::kStart)
                                    : selector_.fits_now(*entry.needs, candidates);
  if (fits) return Placement{selector_.allocation()};
  if (ready_selector_ &&
      !ready_selector_->may_fit_by(kReadyNow, *entry.needs, preemption_.preemptor(entry, now),
                                   candidates)) {
    return std::nullopt;
  }
  return preemption_.make_room(entry, candidates, now, selector_);
}

bool Dispatch::start(const Entry& entry, Placement placement, Interval during, bool backfilled,
                     std::vector<Start>& starts) {
  if (!preempt(placement.victims, during.begin)) return false;
  WaitingJob& job = *entry.job;
  const JobId id{index(job.id) + job.tasks_started};
  Allocation& allocation = placement.allocation;
  TresAmounts tres = entry.needs->tres_of(layout_, allocation);
  starts.push_back({id, allocation.nodes, entry.priority, backfilled,
                    Start::Grant{entry.partition(), entry.qos, tres[kCpuTres],
                                 during.end - during.begin, job.eligible}});
  adopt(id, {.name = {job.submission.number, job.next_task()},
             .assoc = job.submission.assoc,
             .partition = entry.partition(),
             .qos = entry.qos,
             .rules = entry.rules,
             .submit_rules = job.rules,
             .priority = entry.priority,
             .allocation = std::move(allocation),
             .tres = std::move(tres),
             .start = during.begin,
             .expected_end = during.end,
             .refuses_requeue = job.submission.details->refuses_requeue,
             .charged_until = during.begin});
  ++job.tasks_started;
  job.reason = {};
  if (!std::exchange(job.is_touched, true)) touched_.push_back(&job);
  return true;
}

bool Dispatch::preempt(std::span<const JobId> victims, Instant now) {
  if (victims.empty()) return true;
  for (const JobId id : victims) {
    RunningJob& job = running_.at(id);
    job.grace_ends = std::min(job.grace_ends, now + preemption_.grace_time(job));
    on_notice_.emplace(job.grace_ends, id);
  }
  end_grace_times(now);
  return std::ranges::none_of(victims, [&](JobId id) { return running_.contains(id); });
}

void Dispatch::end_grace_times(Instant now) {
  while (next_grace_end() <= now) {
    const JobId id = on_notice_.begin()->second;
    preempted_.emplace_back(id, vacate(id));
  }
}

void Dispatch::adopt(JobId id, RunningJob job) {
  job.billing = layout_.billing(job.partition, job.tres);
  job.usage_factor = layout_.site().qos[job.qos].usage_factor;
  dependencies_.started(job.name, job.start);
  occupy(id, std::move(job));
}

void Dispatch::take_back_starts() {
  for (WaitingJob* const job : std::exchange(touched_, {})) {
    job->is_touched = false;
    while (job->tasks_started > 0) {
      dependencies_.unstarted(vacate(JobId{index(job->id) + --job->tasks_started}).name);
    }
  }
  for (auto& [id, job] : std::exchange(preempted_, {})) {
    job.grace_ends = kNever;
    occupy(id, std::move(job));
  }
  for (const auto& [time, id] : std::exchange(on_notice_, {})) running_.at(id).grace_ends = kNever;
}

void Dispatch::occupy(JobId id, RunningJob job) {
  const RunningJob& kept = running_.emplace(id, std::move(job)).first->second;
  machine_.occupy(id, kept.allocation, kept.expected_end);
  if (ready_selector_) ready_selector_->times().occupy({kept.expected_end, id}, kept.allocation);
  ledger_.count_running(kept.rules, kept.claim(kNever), 1);
  count_licenses(kept.tres, 1);
}

RunningJob Dispatch::vacate(JobId id) {
  RunningJob job = std::move(running_.extract(id).mapped());
  if (job.grace_ends != kNever) on_notice_.erase({job.grace_ends, id});
  machine_.vacate(id, job.allocation, job.expected_end);
  if (ready_selector_) ready_selector_->times().vacate({job.expected_end, id}, job.allocation);
  ledger_.count_running(job.rules, job.claim(kNever), -1);
  count_licenses(job.tres, -1);
  return job;
}

Claim Dispatch::claim_of(const Entry& entry) const {
  return {entry.needs->tres, entry.needs->request->required_nodes, entry.duration(),
          layout_.site().qos[entry.qos].usage_factor};
}

void Dispatch::count_licenses(const TresAmounts& tres, int sign) {
  for (const auto& [license, all] : layout_.site().licenses) {
    licenses_in_use_.at(license) += sign * static_cast<std::int64_t>(tres[license]);
  }
}

}  // namespace fairwarp::slurm
