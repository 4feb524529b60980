#include "scheduler/tiers/policy.hpp"

#include <algorithm>
#include <utility>

namespace fairwarp::tiers {

TierPolicy::TierPolicy(const PolicyInputs& inputs)
    : SlotPolicy(inputs, true),
      backend_(inputs.execution.backend == Backend::kReference ? Backend::kReference
                                                               : Backend::kCpu),
      roster_(inputs),
      standings_((backend_ == Backend::kReference ? make_plain_standings : make_tuned_standings)(
          [this](JobId job) { victims_.remove(job); })) {
  set_allowances(0);
}

void TierPolicy::set_allowances(std::size_t first_user) {
  for (std::size_t i = first_user; i < roster_.users().size(); ++i) {
    const auto user = id_at<UserId>(i);
    standings_->set_allowance(user, roster_.users()[user].allowance);
  }
}

void TierPolicy::job_added(JobId /*job*/) {
  const std::size_t known = roster_.users().size();
  roster_.list_users();
  set_allowances(known);
}

std::vector<Setting> TierPolicy::settings() const {
  return roster_.rules().settings();
}

std::uint32_t TierPolicy::priority(JobId job) const {
  return priority_of(tier(job), roster_.has_precedence(job));
}

Duration TierPolicy::progress(JobId job) const {
  const auto saved = progress_.find(job);
  return saved == progress_.end() ? Duration{0} : saved->second;
}

Protection TierPolicy::protection(JobId job, Instant at) const {
  if (tier(job) != Tier::kOpportunistic) return Protection::kNotOpportunistic;
  if (!roster_.rules().preemption) return Protection::kSwitchedOff;
  return at < protected_until(job) ? Protection::kProtected : Protection::kPreemptible;
}

void TierPolicy::job_waits(JobId job) {
  if (!is_being_saved(job)) stand_in_line(job);
}

void TierPolicy::job_leaves(JobId job) {
  if (!is_being_saved(job)) standings_->remove(job);
}

void TierPolicy::job_adopted(JobId job, const SlotRun& run) {
  stand_in_line(job);
  begin_run(job, run);
}

void TierPolicy::job_ended(JobId job, const SlotRun& run) {
  victims_.remove(job);
  standings_->remove(job);
  if (followed_ && !is_being_saved(job)) vacated_.push_back({job, job, run.allocation, now()});
}

void TierPolicy::stand_in_line(JobId job) {
  standings_->add({job, roster_.owner(job), roster_.has_precedence(job),
                   roster_.is_short(job) || roster_.is_resumable(job), &needs(job)});
}

void TierPolicy::begin_run(JobId job, const SlotRun& run) {
  standings_->start(job, run.start);
  if (tier(job) != Tier::kOpportunistic || roster_.is_short(job) || !roster_.is_resumable(job)) {
    return;
  }
  // One that ran at a warm start cannot be stopped in that same second.
  const Instant until = std::max(run.start + roster_.rules().protection, now() + Duration{1});
  victims_.add(job, run.start, until, run.allocation.slots());
}

void TierPolicy::schedule() {
  victims_.advance(now());
  do {
    finish_save();
    start_what_fits();
  } while (!save_ && roster_.rules().preemption && preempt_one());
  vacated_.clear();
}

Instant TierPolicy::next_pass() const {
  return std::min(save_ ? save_->ends : kNever, victims_.next_exposure());
}

std::string TierPolicy::reason_to_wait(JobId job) const {
  return tier(job) == Tier::kHeld ? "Held" : "Resources";
}

/// A start can change the tiers of its owner's other jobs, so the order is asked for afresh.
void TierPolicy::start_what_fits() {
  const Standings::Suits fits = [this](const SlotNeeds& asked) { return slots().fits(asked); };
  note_tier();
  while (const auto job = standings_->first(Tier::kOpportunistic, slots().free_slots(), fits)) {
    SlotAllocation allocation = slots().place(needs(*job)).value_or(SlotAllocation{});
    if (job == followed_) note_start(allocation);
    Start& decision = start(*job, std::move(allocation), progress(*job));
    decision.priority = priority(*job);
    decision.backfilled = standings_->has_older_than(*job);
    begin_run(*job, running().at(*job));
    note_tier();
  }
}

/// Freed workers are not kept for anyone, so a job that would need two victims is not helped.
std::optional<JobId> TierPolicy::victim_for(const SlotNeeds& needs) {
  return victims_.choose([&](JobId victim) {
    const SlotAllocation& held = running().at(victim).allocation;
    edit_slots().release(held);
    const bool fits = slots().fits(needs);
    edit_slots().take(held);
    return fits;
  });
}

bool TierPolicy::preempt_one() {
  if (victims_.most_slots() == 0) return false;
  std::optional<JobId> victim;
  // Only a job that goes before the last one found is tried, so the last victim found is the one.
  const std::optional<JobId> cause = standings_->first(
      Tier::kOverflow, slots().free_slots() + victims_.most_slots(), [&](const SlotNeeds& asked) {
        const std::optional<JobId> found = victim_for(asked);
        if (found) victim = found;
        return found.has_value();
      });
  if (!cause || !victim) return false;

  const SlotRun& run = running().at(*victim);
  const Save& save =
      save_.emplace(Save{*victim, *cause, run.allocation, now() + roster_.rules().save_time,
                         roster_.save_fails(*victim, now())});
  // After a warm start the table has only the rest of its run time.
  progress_[*victim] += now() - std::max(run.start, workload().warm_start.value_or(run.start));
  if (victim == followed_) {
    happenings_.push_back({now(), Happening::Kind::kPreempted, Tier::kOpportunistic, {*cause}});
  }
  stop(*victim, save.fails ? Ending::kPreempted : Ending::kRequeued);
  edit_slots().take(save.allocation);
  return true;
}

void TierPolicy::finish_save() {
  if (!save_ || save_->ends > now()) return;
  const Save save = std::move(*save_);
  save_.reset();
  edit_slots().release(save.allocation);
  if (phase(save.job) == Phase::kWaiting) stand_in_line(save.job);
  if (followed_) vacated_.push_back(save);
}

void TierPolicy::note_tier() {
  if (!followed_ || is_being_saved(*followed_)) return;
  if (phase(*followed_) != Phase::kWaiting && phase(*followed_) != Phase::kRunning) return;
  if (happenings_.empty() || happenings_.back().tier != tier(*followed_)) {
    happenings_.push_back({now(), Happening::Kind::kClassified, tier(*followed_)});
  }
}

/// Of the job that is followed, whose tier is the last one noted.
void TierPolicy::note_start(const SlotAllocation& allocation) {
  Happening start{now(), Happening::Kind::kStarted, happenings_.back().tier};
  const NodeSet workers = NodeSet::of(workload().site.nodes.size(), allocation.nodes());
  for (const Save& left : vacated_) {
    if (workers.count_in(left.allocation.nodes()) == 0) continue;
    start.others.push_back(left.job);
    start.follows_preemption |= left.cause != left.job;
  }
  happenings_.push_back(std::move(start));
}

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs) {
  return std::make_unique<TierPolicy>(inputs);
}

}  // namespace fairwarp::tiers
