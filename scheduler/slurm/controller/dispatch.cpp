#include "scheduler/slurm/controller/dispatch.hpp"

#include <algorithm>
#include <utility>

namespace fairwarp::slurm {
namespace {

/// An array's list of tasks may be long, so it is set aside while the rest is copied.
Submission next_task_of(WaitingJob& job) {
  if (job.submission.tasks.size() <= 1) return job.submission;
  const std::uint32_t next = job.next_task();
  std::vector<std::uint32_t> tasks = std::exchange(job.submission.tasks, {next});
  Submission task = job.submission;
  job.submission.tasks = std::move(tasks);
  return task;
}

}  // namespace

Dispatch::Dispatch(const Dispatch& other, const Layout& layout, Ledger& ledger,
                   Dependencies& dependencies)
    : layout_(layout),
      ledger_(ledger),
      dependencies_(dependencies),
      takes_shortcuts_(other.takes_shortcuts_),
      running_(other.running_),
      on_notice_(other.on_notice_),
      licenses_in_use_(other.licenses_in_use_),
      sharing_jobs_(other.sharing_jobs_),
      owning_jobs_(other.owning_jobs_),
      waiting_components_(other.waiting_components_) {}

void Dispatch::build_machine(bool counts_nodes) {
  counts_nodes_ = counts_nodes;
  nodes_ = std::make_unique<MachineState>(layout_, running_);
  if (takes_shortcuts() && !counts_nodes) {
    nodes_->ready_selector =
        std::make_unique<ReadySelector>(layout_, machine(), selector(), preemption().exposures());
  }
  for (const auto& [id, job] : running_) hold_nodes(id, job, 1);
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
bool Dispatch::has_licenses(const TresAmounts& wanted) const {
  return std::ranges::none_of(layout_.site().licenses, [&](const auto& all) {
    return wanted[all.tres] > 0 && licenses_in_use_[all.tres] + wanted[all.tres] > all.value;
  });
}

Reason Dispatch::test_after_selection(const Entry& entry, const Allocation* allocation) const {
  if (entry.rules == kNoRules) return {};
  const Needs& needs = *entry.needs;
  if (allocation != nullptr)
    return test_tres(entry, tres_under_limits(needs, *allocation), allocation->nodes);
  if (needs.spare_gpus == 0)
    return test_tres(entry, needs.sized_tres, needs.request->required_nodes);
  TresAmounts tres = needs.sized_tres;
  for (const auto& [name, count] : needs.request->gres_per_job) {
    const TresId untyped = layout_.site().tres.untyped(name);
    tres.at(name) += needs.spare_gpus;
    if (untyped != name) tres.at(untyped) += needs.spare_gpus;
  }
  return test_tres(entry, tres, needs.request->required_nodes);
}

/// Limits are tested before devices are chosen, so a type counts only if the job names it or takes
/// whole nodes. Once the job runs, the types that it got count against other jobs.
TresAmounts Dispatch::tres_under_limits(const Needs& needs, const Allocation& allocation) const {
  TresAmounts tres = needs.tres_of(layout_, allocation);
  if (needs.is_whole) return tres;
  bool has_changed = false;
  for (const DeviceSlot& slot : layout_.devices()) {
    const TresId device = slot.tres;
    if (tres[device] > 0 && needs.tres[device] == 0 &&
        layout_.site().tres.untyped(device) != device) {
      tres.at(device) = 0;
      has_changed = true;
    }
  }
  if (has_changed) {
    tres.at(kBillingTres) = static_cast<std::uint64_t>(layout_.billing(needs.partition, tres));
  }
  return tres;
}

/// Slurm counts all the nodes of a plan, even those that the job's group is already on.
Reason Dispatch::test_plan(const Entry& entry, std::span<const NodeRun> nodes, Amount cpus) const {
  const Needs& needs = *entry.needs;
  const NodeList& required = needs.request->required_nodes;
  const bool knows_nodes = required.empty() && layout_.config().cons_tres &&
                           layout_.config().release.plans_count_only_new_nodes;
  return test_tres(entry, needs.planned_tres(layout_, nodes, cpus), knows_nodes ? nodes : required);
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
  const auto [place, is_new] = nodes_->could_ever_fit.try_emplace(&needs);
  if (is_new) {
    NodeSet nodes = eligibility().suitable(needs);
    nodes.erase(needs.request->excluded_nodes);
    place->second = selector().fits_when_idle(needs, nodes) &&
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
  if (!heeds_owners(entry)) return place_among(entry, candidates, now);
  NodeSet open = candidates;
  owners().for_each_kept_from(entry, [&](NodeId node, Instant) { open.erase(node); });
  return place_among(entry, open, now);
}

std::optional<Placement> Dispatch::place_among(const Entry& entry, const NodeSet& candidates,
                                               Instant now) {
  if (leaves_weights_) weigh_for_start(entry, candidates);
  const std::optional<ReservationId> own = entry.needs->request->reservation;
  if (own && layout_.site().reservations[*own].is_flexible)
    return place_near(layout_.site().reservations[*own].nodes, entry, candidates, now);
  const bool fits =
      nodes_->ready_selector
          ? ready_selector().choose(*entry.needs, candidates, kNoRelease, false, Purpose::kStart)
          : selector().fits_now(*entry.needs, candidates);
  if (fits) return Placement{prefer_group_nodes(entry, candidates)};
  if (nodes_->ready_selector &&
      ready_selector().soonest_useful(*entry.needs, preemption().preemptor(entry, now), candidates,
                                      kReadyNow) == kNeverReady) {
    return std::nullopt;
  }
  return preemption().make_room(entry, candidates, now, selector());
}

/// It does without the ReadySelector, which knows only the site's own weights.
std::optional<Placement> Dispatch::place_near(const NodeList& reserved, const Entry& entry,
                                              const NodeSet& candidates, Instant now) {
  selector().weights().favour(&reserved);
  std::optional<Placement> placement =
      selector().fits_now(*entry.needs, candidates)
          ? Placement{prefer_group_nodes(entry, candidates)}
          : preemption().make_room(entry, candidates, now, selector());
  selector().weights().favour(nullptr);
  return placement;
}

/// Call it once the selector has found room. A job under a limit on nodes chooses again, with a
/// preference for those that count against it already.
Allocation Dispatch::prefer_group_nodes(const Entry& entry, const NodeSet& candidates) {
  Allocation allocation = selector().allocation();
  const Needs& needs = *entry.needs;
  if (leaves_weights_ || needs.is_whole || entry.rules == kNoRules) return allocation;
  NodeWeights& weights = selector().weights();
  if (const std::optional<NodeSet> own = ledger_.group_nodes(entry.rules);
      own && weights.prefer(*own, eligibility().large_enough(needs)) &&
      selector().fits_now(needs, candidates)) {
    allocation = selector().allocation();
  }
  weights.restore_all();
  return allocation;
}

/// Only an attempt to start a job puts the weights of its nodes back. If it finds no room it is
/// tried on idle nodes, to tell whether it ever could.
void Dispatch::weigh_for_start(const Entry& entry, const NodeSet& candidates) {
  const Needs& needs = *entry.needs;
  NodeWeights& weights = selector().weights();
  NodeSet nodes = eligibility().large_enough(needs);
  nodes.erase(needs.request->excluded_nodes);
  weights.restore(nodes);
  if (const std::optional<NodeSet> own = ledger_.group_nodes(entry.rules))
    weights.prefer(*own, nodes);
  if (needs.gres.empty()) return;
  const bool fits = selector().fits_now(needs, candidates);
  weights.leave_gpus(selector().offers(), candidates);
  if (fits) return;
  const bool fits_candidates = selector().fits_when_idle(needs, candidates);
  weights.leave_gpus(selector().offers(), candidates);
  if (fits_candidates) return;
  selector().offers().begin_on_idle(needs, nodes);
  weights.leave_gpus(selector().offers(), nodes);
}

bool Dispatch::start(const Entry& entry, Placement placement, Interval during, bool backfilled,
                     std::vector<JobStart>& starts) {
  if (!preempt(placement.victims, during.begin)) return false;
  WaitingJob& job = *entry.job;
  JobKey id = job.next_task_key();
  // Nothing keeps a caller from giving other jobs the keys that lead up to an array's.
  while (running_.contains(id)) ++id.value;
  starts.push_back({id, job.id, backfilled});
  if (const Instant deadline = job.submission.details->deadline; deadline < during.end) {
    const auto left = std::chrono::floor<std::chrono::minutes>(deadline - during.begin);
    during.end = during.begin + std::max(left, std::chrono::minutes{1});
  }
  if (job.rules != entry.rules && !is_rehearsing_) {
    ledger_.count(job.rules, Measure::kSubmittedJobs, -1);
    ledger_.count(entry.rules, Measure::kSubmittedJobs, 1);
  }
  TresAmounts tres = entry.needs->tres_of(layout_, placement.allocation);
  adopt(id, {.submission = next_task_of(job),
             .partition = entry.partition(),
             .qos = entry.qos,
             .priority = entry.priority,
             .allocation = std::move(placement.allocation),
             .tres = std::move(tres),
             .eligible = job.eligible,
             .start = during.begin,
             .limit_ends = during.end,
             .charged_until = during.begin,
             .expected_end = during.end,
             .rules = entry.rules});
  ++job.tasks_started;
  job.reason = {};
  if (job.tasks_just_started++ == 0) touched_.push_back(&job);
  return true;
}

/// As in Slurm, the nodes are chosen afresh, whatever backfill has promised to other jobs.
bool Dispatch::start_together(std::span<const Entry> components, Instant now,
                              std::vector<JobStart>& starts) {
  NodeSet taken = NodeSet::none(layout_.nodes());
  TresAmounts licenses;
  std::vector<Allocation> allocations;
  std::vector<TresAmounts> amounts;
  std::set<JobKey> victims;
  for (const Entry& entry : components) {
    NodeSet candidates = eligibility().suitable(*entry.needs);
    candidates &= layout_.usable(entry.partition());
    candidates -= taken;
    eligibility().withhold(*entry.needs, {{now, now + entry.duration()}}, candidates);
    std::optional<Placement> placement = place(entry, candidates, now);
    if (!placement) return false;
    taken.insert(placement->allocation.nodes);
    for (const auto& [license, count] : entry.needs->request->licenses)
      licenses.at(license) += count;
    victims.insert(placement->victims.begin(), placement->victims.end());
    amounts.push_back(tres_under_limits(*entry.needs, placement->allocation));
    allocations.push_back(std::move(placement->allocation));
  }

  std::vector<std::pair<RulesId, Claim>> claims;
  for (std::size_t i = 0; i < components.size(); ++i) {
    const Claim asked = claim_of(components[i]);
    claims.emplace_back(components[i].rules, Claim{amounts[i], allocations[i].nodes,
                                                   asked.time_limit, asked.usage_factor});
  }
  if (const Reason reason = Reason::of(ledger_.test_together(claims))) {
    for (const Entry& entry : components) entry.job->reason = reason;
    return false;
  }
  if (!has_licenses(licenses) || !preempt(std::vector(victims.begin(), victims.end()), now)) {
    return false;
  }
  for (std::size_t i = 0; i < components.size(); ++i) {
    start(components[i], {std::move(allocations[i])}, {now, now + components[i].duration()}, true,
          starts);
  }
  return true;
}

bool Dispatch::preempt(std::span<const JobKey> victims, Instant now) {
  if (victims.empty()) return true;
  for (const JobKey id : victims) {
    RunningJob& job = running_.at(id);
    if (is_rehearsing_) graces_before_.emplace_back(id, job.grace_ends);
    on_notice_.erase({job.grace_ends, id});
    job.grace_ends = std::min(job.grace_ends, now + preemption().grace_time(job));
    on_notice_.emplace(job.grace_ends, id);
  }
  end_grace_times(now);
  return std::ranges::none_of(victims, [&](JobKey id) { return running_.contains(id); });
}

void Dispatch::end_grace_times(Instant now) {
  while (next_grace_end() <= now) {
    const JobKey id = on_notice_.begin()->second;
    preempted_.emplace_back(id, vacate(id));
  }
}

void Dispatch::adopt(JobKey id, RunningJob job) {
  if (!job.is_anonymous) dependencies_.started(job.submission, job.task(), job.start);
  occupy(id, std::move(job));
}

void Dispatch::begin_rehearsal() {
  is_rehearsing_ = true;
  ledger_.begin_rehearsal();
  dependencies_.set_rehearsing(true);
}

void Dispatch::end_rehearsal(std::span<const JobStart> starts) {
  for (const JobStart& start : starts) {
    const RunningJob job = vacate(start.job);
    dependencies_.unstarted(job.submission, job.task());
  }
  for (WaitingJob* const job : std::exchange(touched_, {})) {
    job->tasks_started -= std::exchange(job->tasks_just_started, 0);
  }
  for (auto& [id, job] : std::exchange(preempted_, {})) occupy(id, std::move(job));
  for (; !graces_before_.empty(); graces_before_.pop_back()) {
    const auto [id, before] = graces_before_.back();
    on_notice_.erase({std::exchange(running_.at(id).grace_ends, before), id});
    if (before != kNever) on_notice_.emplace(before, id);
  }
  is_rehearsing_ = false;
  ledger_.end_rehearsal();
  dependencies_.set_rehearsing(false);
}

void Dispatch::occupy(JobKey id, RunningJob job) {
  if (job.grace_ends != kNever) on_notice_.emplace(job.grace_ends, id);
  hold(id, running_.emplace(id, std::move(job)).first->second, 1);
}

RunningJob Dispatch::vacate(JobKey id) {
  RunningJob job = std::move(running_.extract(id).mapped());
  if (job.grace_ends != kNever) on_notice_.erase({job.grace_ends, id});
  hold(id, job, -1);
  return job;
}

void Dispatch::hold(JobKey id, RunningJob& job, int sign) {
  if (sign > 0 && !job.is_anonymous) {
    job.billing = layout_.billing(job.partition, job.tres);
    job.usage_factor = layout_.site().qos[job.qos].usage_factor;
    job.owns_nodes = is_exclusive_to_user(layout_.site().requests[job.submission.request],
                                          job.partition, layout_.site());
  }
  owning_jobs_ += job.owns_nodes ? sign : 0;
  if (has_machine()) hold_nodes(id, job, sign);
  sharing_jobs_ += job.allocation.rows.empty() ? 0 : sign;
  ledger_.count_running(job.rules, job.claim(kNever), sign);
  for (const auto& [license, all] : layout_.site().licenses) {
    licenses_in_use_.at(license) += sign * static_cast<std::int64_t>(job.tres[license]);
  }
}

void Dispatch::hold_nodes(JobKey id, const RunningJob& job, int sign) {
  const ReleaseKey key{job.expected_end, id};
  if (sign > 0) {
    nodes_->machine.occupy(id, job.allocation, job.expected_end);
    if (nodes_->ready_selector) ready_selector().times().occupy(key, job.allocation);
  } else {
    nodes_->machine.vacate(id, job.allocation, job.expected_end);
    if (nodes_->ready_selector) ready_selector().times().vacate(key, job.allocation);
  }
}

Claim Dispatch::claim_of(const Entry& entry) const {
  return {entry.needs->tres, entry.needs->request->required_nodes, entry.duration(),
          layout_.site().qos[entry.qos].usage_factor};
}

}  // namespace fairwarp::slurm
