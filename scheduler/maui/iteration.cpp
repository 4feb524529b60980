// One iteration of the Scheduler.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "scheduler/maui/policy.hpp"

namespace fairwarp::maui {
namespace {

double size_by(Settings::Metric metric, const Entry& job) {
  if (metric == Settings::Metric::kProcs) return job.procs;
  return metric == Settings::Metric::kSeconds ? job.time_limit : job.procs * job.time_limit;
}

}  // namespace

bool Scheduler::iterate() {
  const Instant last_poll =
      round_down(std::max(now() - Duration{1}, Instant{}), settings_.poll_interval);
  screen(now(), std::max(last_iteration_, last_poll));
  // All that is left of such an iteration is its starts, and no job fits.
  const bool leaves_trace = keeps_reservations() || selection_.has_idle_limits();
  if (takes_shortcuts_ && !leaves_trace && !queue_.has_job_within(slots().free_slots())) {
    quiet_head_.clear();
    return false;
  }
  rank(now());
  if (takes_shortcuts_ && has_quiet_head()) return false;

  std::vector<JobReservation> kept;
  if (keeps_reservations()) {
    kept.assign(plan_.reservations().begin(), plan_.reservations().end());
    revisit_reservations();
  }
  go_by_priority(true);
  if (settings_.backfill != Settings::Backfill::kNone) {
    backfill(Strictness::kSoft);
    // Otherwise every candidate has been tried, on no fewer slots.
    if (!takes_shortcuts_ || selection_.may_block() || settings_.backfill_depth > 0) {
      backfill(Strictness::kHard);
    }
  }
  if (!keeps_reservations()) drop_reservations();

  const bool has_changed = !started_.empty() || !std::ranges::equal(kept, plan_.reservations());
  if (has_changed || selection_.is_restless()) quiet_head_.clear();
  for (const JobId job : started_) queue_.erase(job);
  started_.clear();
  return has_changed;
}

void Scheduler::screen(Instant moment, Instant previous) {
  if (selection_.has_caps()) meter_.bring_up_to(moment);
  selection_.screen(selection_.has_caps() ? passes_->usage() : std::span<const double>(), moment,
                    previous);
}

void Scheduler::rank(Instant moment) {
  // Where no job can overtake another or be blocked, only those that start need a priority.
  is_scored_ = !takes_shortcuts_ || !goes_by_submission_ || selection_.may_block() ||
               selection_.is_restless() || settings_.rejects_negative ||
               queue_.has_system_priorities();
  if (!is_scored_) {
    ranks_ = queue_.by_submission();
    sorted_ = ranks_.size();
    return;
  }
  if (weighs_fairshare_) meter_.bring_up_to(moment);
  if (settings_.weighs(Factor::kBypass) || settings_.weighs(Factor::kUserProcs) ||
      settings_.weighs(Factor::kUserJobs)) {
    refresh_counts();
  }
  const std::span<const std::int64_t> priorities = queue_.score(moment);
  scored_.clear();
  for (const Rank& job : queue_.by_submission()) {
    if (queue_[job.id].can_start()) scored_.emplace_back(job).priority = priorities[index(job.id)];
  }
  selection_.admit(scored_);
  ranks_ = scored_;
  sorted_ = selection_.has_idle_limits() ? ranks_.size() : 0;
}

void Scheduler::refresh_counts() {
  for (std::size_t i = 0; i < queue_.size(); ++i) {
    const auto id = id_at<EntryId>(i);
    const Entry counted = with_user_counts(queue_.waiting(id).entry);
    queue_.set(id, &Entry::bypassed, queue_[id].bypassed);
    queue_.set(id, &Entry::user_procs, counted.user_procs);
    queue_.set(id, &Entry::user_jobs, counted.user_jobs);
  }
}

Entry Scheduler::with_user_counts(Entry entry) const {
  const CredentialId user = entry.credentials[index(CredentialKind::kUser)];
  entry.user_procs = static_cast<std::uint32_t>(selection_.active().used(user, Throttled::kProcs));
  entry.user_jobs = static_cast<std::uint32_t>(selection_.active().used(user, Throttled::kJobs));
  return entry;
}

/// Most iterations look at the first few jobs, so the order is made only as far as it is read.
const Rank& Scheduler::ranked(std::size_t place) {
  if (place >= sorted_) {
    const std::size_t more = std::min(ranks_.size(), 8 * place + 4);
    const auto at = [&](std::size_t i) { return ranks_.begin() + static_cast<std::ptrdiff_t>(i); };
    std::partial_sort(at(sorted_), at(more), ranks_.end());
    sorted_ = more;
  }
  return ranks_[place];
}

/// The same jobs at the head get the same reservations, beside which no job fitted before.
bool Scheduler::has_quiet_head() {
  if (quiet_head_.empty() || last_event_ == now() || keeps_reservations() ||
      settings_.backfill_depth > 0 || selection_.is_restless()) {
    return false;
  }
  for (std::size_t place = 0; place < quiet_head_.size(); ++place) {
    if (ranked(place).job != quiet_head_[place]) return false;
  }
  return true;
}

/// Under HIGHEST. Each can have its old place again, unless nodes have failed.
void Scheduler::revisit_reservations() {
  candidates_.clear();
  for (std::size_t i = plan_.reservations().size(); i-- > 0;) {
    const EntryId id = queue_.id_of(plan_.reservations()[i].job);
    if (!queue_[id].can_start()) drop_reservation(id);
  }
  for (const Rank& job : ranks_) {
    if (queue_[job.id].has_reservation) candidates_.push_back(job);
  }
  std::ranges::sort(candidates_, std::less{});
  for (const Rank& job : candidates_) {
    drop_reservation(job.id);
    if (passes_limits(job.id, Strictness::kHard) && !try_start(job, Launch::Way::kReservation)) {
      reserve(job.id);
    }
  }
}

void Scheduler::go_by_priority(bool starts_jobs) {
  reservations_left_.clear();
  for (const auto& [number, group] : settings_.reservation_groups) {
    reservations_left_.push_back(settings_.reserving == Settings::Reserving::kNever ? 0
                                                                                    : group.depth);
  }
  reservations_left_.push_back(0);
  quiet_head_.clear();
  // Reservations that will be dropped matter only while another job may start.
  const bool may_stop = takes_shortcuts_ && starts_jobs && !keeps_reservations();
  for (std::size_t place = 0; place < ranks_.size(); ++place) {
    const Rank job = ranked(place);
    quiet_head_.push_back(job.job);
    if (!passes_limits(job.id, Strictness::kSoft)) continue;
    const bool holds_one = queue_[job.id].has_reservation;
    if (starts_jobs && !holds_one && try_start(job, Launch::Way::kPriority)) continue;
    if (may_stop && !queue_.has_job_within(slots().free_slots())) return;
    const Entry& entry = queue_.waiting(job.id).entry;
    std::uint32_t& left =
        reservations_left_[credentials_.of(entry, CredentialKind::kQos).reservation_group];
    if (left == 0 || !(holds_one || reserve(job.id))) return;
    --left;
  }
}

bool Scheduler::reserve(EntryId id) {
  const Waiting& job = queue_.waiting(id);
  queue_[id].has_reservation = plan_.reserve(queue_[id].job, *job.needs, job.time_limit);
  return queue_[id].has_reservation;
}

void Scheduler::drop_reservation(EntryId id) {
  plan_.cancel(queue_[id].job);
  queue_[id].has_reservation = false;
}

void Scheduler::drop_reservations() {
  while (!plan_.reservations().empty())
    drop_reservation(queue_.id_of(plan_.reservations().back().job));
}

void Scheduler::backfill(Strictness level) {
  for (std::size_t window = 0;
       window < plan_.windows() && queue_.has_job_within(slots().free_slots()); ++window) {
    // Reservations that begin together make one window.
    if (window == 0 || plan_.window_end(window) > plan_.window_end(window - 1)) {
      fill_window(window, level);
    }
  }
}

void Scheduler::fill_window(std::size_t window, Strictness level) {
  std::uint64_t width = plan_.window(window).free_slots();
  const Duration length = plan_.window_end(window) - now();
  const auto is_candidate = [&](const Rank& job) {
    return (job.slots <= width) & (job.time_limit <= length) && !queue_[job.id].has_reservation &&
           !queue_[job.id].refuses_backfill && passes_limits(job.id, level);
  };

  std::span<const Rank> order = ranks_;
  const bool is_best_fit = settings_.backfill == Settings::Backfill::kBestFit;
  if (sorted_ < ranks_.size() || settings_.backfill_depth > 0 || is_best_fit) {
    candidates_.clear();
    std::ranges::copy_if(ranks_, std::back_inserter(candidates_), is_candidate);
    std::ranges::sort(candidates_, std::less{});
    if (settings_.backfill_depth > 0 && candidates_.size() > settings_.backfill_depth) {
      candidates_.resize(settings_.backfill_depth);
    }
    // A job that does not fit never will in this window, so one pass takes the largest each time.
    if (is_best_fit) {
      std::ranges::stable_sort(candidates_, std::greater{}, [&](const Rank& job) {
        return size_by(settings_.metric, queue_.waiting(job.id).entry);
      });
    }
    order = candidates_;
  }

  for (auto job = order.begin(); job != order.end() && width > 0; ++job) {
    if (!is_candidate(*job)) continue;
    if (auto allocation = plan_.window(window).place(*queue_.waiting(job->id).needs)) {
      const bool is_over = !passes_limits(job->id, Strictness::kSoft);
      launch(*job, std::move(*allocation),
             is_over ? Launch::Way::kBackfillOverSoftLimit : Launch::Way::kBackfill);
      width = slots().free_slots() > 0 ? plan_.window(window).free_slots() : 0;
    }
  }
}

/// With the jobs that have started since the queue was screened.
bool Scheduler::passes_limits(EntryId id, Strictness level) const {
  const Contender& job = queue_[id];
  if (!job.can_start() || (level == Strictness::kSoft && job.standing != Standing::kIdle))
    return false;
  if (started_.empty()) return true;
  const Waiting& waiting = queue_.waiting(id);
  const auto breaks = [&](Strictness which) {
    return selection_.active().check(waiting.entry, waiting.time_limit, which, now());
  };
  return !breaks(Strictness::kHard) && (level == Strictness::kHard || !breaks(Strictness::kSoft));
}

bool Scheduler::try_start(const Rank& job, Launch::Way way) {
  const Waiting& waiting = queue_.waiting(job.id);
  auto allocation = plan_.place_now(*waiting.needs, now() + waiting.time_limit);
  if (allocation) launch(job, std::move(*allocation), way);
  return allocation.has_value();
}

void Scheduler::launch(const Rank& job, SlotAllocation allocation, Launch::Way way) {
  no_fairshare_.resize(for_scoring_.size());
  const std::int64_t priority = is_scored_
                                    ? job.priority
                                    : priority_of(settings_.priority, queue_.waiting(job.id).entry,
                                                  for_scoring_, no_fairshare_, now());
  Launch record{.way = way, .priority = priority, .ended = just_ended_};
  const bool is_backfill = way >= Launch::Way::kBackfill;
  if (is_backfill) {
    for (const Rank& other : ranks_) {
      if (other.job == job.job && sorted_ == ranks_.size()) break;
      if (!(other < job) || queue_[other.id].has_started) continue;
      ++queue_[other.id].bypassed;
      ++record.passed;
    }
  }
  queue_[job.id].has_started = true;
  started_.push_back(job.job);
  Start& decision = start(job.job, std::move(allocation));
  decision.backfilled = is_backfill;
  if (std::in_range<std::uint32_t>(priority)) {
    decision.priority = static_cast<std::uint32_t>(priority);
  }
  Entry entry = with_user_counts(queue_.waiting(job.id).entry);
  entry.bypassed = queue_[job.id].bypassed;
  activate(job.job, running().at(job.job), entry, record);
}

}  // namespace fairwarp::maui
