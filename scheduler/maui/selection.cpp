#include "scheduler/maui/selection.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace fairwarp::maui {
namespace {

bool is_disabled(const Partition& partition) {
  return partition.state == PartitionState::kDown || partition.state == PartitionState::kInactive;
}

bool is_capped(const KnownCredential& credential) {
  return credential.scoring.goal.kind >= ShareGoal::Kind::kRelativeCap;
}

}  // namespace

NodeSelection::NodeSelection(const Settings& settings, const Credentials& credentials,
                             const Site& site, IdleJobs& queue)
    : settings_(settings),
      credentials_(credentials),
      site_(site),
      queue_(queue),
      active_(credentials, Pool::kActive),
      idle_soft_(credentials, Pool::kIdle),
      idle_hard_(credentials, Pool::kIdle),
      all_up_(SlotMap(site.nodes).in_service()) {
  take_credentials();
}

void NodeSelection::take_credentials() {
  for (Throttle* throttle : {&active_, &idle_soft_, &idle_hard_}) throttle->take_credentials();
  has_caps_ = settings_.usage != Settings::Usage::kNone &&
              std::ranges::any_of(credentials_.all(), is_capped);
  has_rules_ = has_caps_ || active_.has_limits() || has_idle_limits() ||
               std::ranges::any_of(site_.partitions, is_disabled);
}

bool NodeSelection::note_outages(const SlotMap& machine) {
  if (machine.in_service() == (in_service_ ? in_service_->in_service() : all_up_)) return false;
  in_service_.reset();
  fits_in_service_.clear();
  if (machine.in_service() != all_up_) {
    NodeSet out = all_up_;
    out -= machine.in_service();
    in_service_.emplace(site_.nodes).set_outages(out);
  }
  return true;
}

bool NodeSelection::restarts_clock(Standing standing) const {
  if (settings_.accrual == Settings::Accrual::kAlways) return false;
  return standing == Standing::kOverHardLimit ||
         (settings_.accrual == Settings::Accrual::kFullPolicy && standing >= Standing::kDeferred);
}

void NodeSelection::screen(std::span<const double> usage, Instant now, Instant previous) {
  is_restless_ = has_caps_ && !queue_.empty();
  if (!may_block() && is_clear_) return;
  is_clear_ = true;
  for (std::size_t i = 0; i < queue_.size(); ++i) {
    const auto id = id_at<EntryId>(i);
    const Standing standing = standing_of(queue_.waiting(id), usage, now);
    // Only the last restart matters, so the clock is set when the job comes out.
    if (restarts_clock(std::exchange(queue_[id].standing, standing)) && !restarts_clock(standing)) {
      queue_.set(id, &Entry::queued, previous);
    }
    queue_.set(id, &Entry::is_over_soft_limit, standing == Standing::kOverSoftLimit);
    is_clear_ = is_clear_ && standing == Standing::kIdle;
  }
}

Standing NodeSelection::standing_of(Waiting& job, std::span<const double> usage, Instant now) {
  if (is_disabled(site_.partitions[job.needs->partition])) return Standing::kClassDisabled;
  if (is_deferred(job, now)) return Standing::kDeferred;
  if (breaks(active_, Strictness::kHard, job, now)) return Standing::kOverHardLimit;
  if (has_caps_ && breaks_cap(job, usage)) return Standing::kOverCap;
  return breaks(active_, Strictness::kSoft, job, now) ? Standing::kOverSoftLimit : Standing::kIdle;
}

bool NodeSelection::is_deferred(Waiting& job, Instant now) {
  if (now >= job.deferred_until) {
    if (!in_service_) return false;
    const auto [known, is_new] = fits_in_service_.try_emplace(job.needs);
    if (is_new) known->second = in_service_->fits(*job.needs);
    if (known->second) return false;
    job.deferred_until = now + settings_.defer_time;
  }
  is_restless_ = true;
  return true;
}

bool NodeSelection::breaks(const Throttle& throttle, Strictness level, Waiting& job, Instant now) {
  const auto violation = throttle.check(job.entry, job.time_limit, level, now);
  if (!violation) return false;
  job.violation = *violation;
  is_restless_ = is_restless_ || violation->may_lapse();
  return true;
}

bool NodeSelection::breaks_cap(Waiting& job, std::span<const double> usage) const {
  const double asked = job.entry.procs * job.entry.time_limit;
  for (const CredentialId id : job.entry.credentials) {
    if (!is_capped(credentials_[id])) continue;
    const ShareGoal cap = credentials_[id].scoring.goal;
    const double own = usage[index(id)] + asked;
    const bool is_relative = cap.kind == ShareGoal::Kind::kRelativeCap;
    if ((is_relative ? usage_percent(own, usage[index(kSystem)] + asked) : own) > cap.amount) {
      job.violation = {id};
      return true;
    }
  }
  return false;
}

void NodeSelection::admit(std::vector<Rank>& ranks) {
  if (!has_idle_limits() && !settings_.rejects_negative) return;
  if (has_idle_limits()) {
    std::ranges::sort(ranks, std::less{});
    idle_soft_.clear();
    idle_hard_.clear();
  }
  for (const Rank& rank : ranks) {
    Waiting& job = queue_.waiting(rank.id);
    Standing& standing = queue_[rank.id].standing;
    const Instant end{job.time_limit};
    if (settings_.rejects_negative && rank.priority < 0) {
      standing = Standing::kNegative;
      is_restless_ = true;
    } else if (breaks(idle_hard_, Strictness::kHard, job)) {
      standing = Standing::kOverHardLimit;
    } else if (has_idle_limits()) {
      idle_hard_.add(job.entry, end);
      if (standing == Standing::kIdle && breaks(idle_soft_, Strictness::kSoft, job)) {
        standing = Standing::kOverSoftLimit;
      }
      if (standing == Standing::kIdle) idle_soft_.add(job.entry, end);
    }
    is_clear_ = is_clear_ && standing == Standing::kIdle;
  }
  std::erase_if(ranks, [&](const Rank& rank) { return !queue_[rank.id].can_start(); });
}

}  // namespace fairwarp::maui
