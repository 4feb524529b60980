#include "scheduler/slurm/backfill/trial_shortcuts.hpp"

#include <algorithm>

namespace fairwarp::slurm {

void TrialShortcuts::begin_cycle(bool wants_estimates) {
  wants_estimates_ = wants_estimates;
  last_failure_.reset();
  first_trials_repeat_until_ = kNever;
  has_met_window_end_ = false;
}

Verdict TrialShortcuts::run(std::span<const Entry> jobs, bool may_reserve, bool is_counted) {
  const Entry& job = jobs.front();
  if (dispatch_.heeds_owners(job)) {
    // Neither the bounds nor a Question know whose the job is.
    last_failure_.reset();
    first_trials_repeat_until_ = trials_.now();
    Verdict verdict = trials_.run(job, may_reserve);
    verdict.had_fit = verdict.had_fit || trials_.has_candidates(job, may_reserve);
    return verdict;
  }

  // A job that neither starts nor reserves leaves the map as it was, so the next one fares alike if
  // it is alike.
  const Question question{job.needs, job.duration(),
                          dispatch_.preemption().preemptor(job, trials_.now()), may_reserve,
                          job.job->is_draft()};
  if (last_failure_ && last_failure_->first == question) return last_failure_->second;

  const Instant window_end = trials_.slices().window().end;
  const Instant boundary = trials_.slices().boundary_after(trials_.now() + question.duration);
  if (boundary < window_end) {
    first_trials_repeat_until_ = std::min(first_trials_repeat_until_, boundary - question.duration);
  }
  Verdict verdict = may_reserve ? run_from_bound(jobs) : trials_.run(job, false);
  verdict.had_fit = verdict.had_fit || (is_counted && has_candidates(job, may_reserve));
  has_met_window_end_ |= verdict.start != kNever &&
                         verdict.start + question.duration + config_.bf_resolution >= window_end;
  last_failure_.reset();
  if (verdict.kind >= Verdict::Kind::kBeyondWindow) last_failure_.emplace(question, verdict);
  return verdict;
}

Verdict TrialShortcuts::run_from_bound(std::span<const Entry> jobs) {
  Instant bound = bounds_.bound(jobs, trials_.slices().window().begin);
  has_met_window_end_ |= bound == kNever;
  Verdict verdict;
  if (bound == kNever && !wants_estimates_ && !can_reserve_past_window()) return verdict;
  for (Instant time = trials_.now(); time <= trials_.last_time();) {
    time = trials_.try_at(skip_failures(jobs, time, bound), jobs.front(), true, verdict);
  }
  return verdict;
}

/// Each trial that has too few leads to the next time at which a node returns.
bool TrialShortcuts::has_candidates(const Entry& job, bool may_reserve) {
  const Instant now = trials_.now();
  const Instant first = may_reserve ? bounds_.first_candidates(trials_, job) : now;
  return trials_.has_candidates(
      job, may_reserve, first > now ? bounds_.last_return_before(trials_, job, now, first) : now);
}

/// Returns a later time that the trials from `time` on are sure to reach.
///
/// Take a trial whose next time x is one at which a node returns, with x before the bound. It
/// cannot succeed by x. So it leads either to x or, after an overlap, to a planned start that is no
/// later than x. From there the search for the next time reaches at least as far, and finds x
/// again.
///
/// The same holds for an x at the bound itself. A trial could succeed by then only with a start at
/// that very second, and so only if a running job is to end in it.
Instant TrialShortcuts::skip_failures(std::span<const Entry> jobs, Instant time, Instant& bound) {
  const bool is_outdated = bound + config_.bf_resolution <= time;
  if (bound <= time && !is_outdated) return time;
  // Where overlaps are tested first, even a planned start after x is retried, and x is passed over.
  // Only if releases stop at x and no job is overdue is there no such start.
  const std::span<const Machine::Held> held = dispatch_.machine().held();
  const bool has_overdue = !held.empty() && held.front().expected_end <= trials_.now();
  if (config_.release.overlap_tested_first &&
      (has_overdue || !config_.releases_stop_at_next_trial())) {
    return time;
  }
  if (is_outdated) bound = bounds_.bound(jobs, time);
  const bool includes_bound =
      bound != kNever && !has_overdue &&
      !std::ranges::binary_search(held, bound, {}, &Machine::Held::expected_end);
  return bounds_.last_return_before(trials_, jobs.front(), time,
                                    includes_bound ? bound + Duration{1} : bound);
}

/// The window ends on the grid, a little before the last trial time. A job that is planned in
/// between reserves no node but still merges slices, so it leaves a trace although it has no bound.
/// On equal nodes it can be planned there only if a running job ends there.
bool TrialShortcuts::can_reserve_past_window() const {
  if (!dispatch_.counts_nodes()) return true;
  const std::span<const Machine::Held> held = dispatch_.machine().held();
  const auto first = std::ranges::lower_bound(held, trials_.slices().window().end, {},
                                              &Machine::Held::expected_end);
  return first != held.end() && first->expected_end <= trials_.last_time();
}

Instant TrialShortcuts::repeats_until() const {
  const Instant now = trials_.now();
  const TimeSlices& slices = trials_.slices();
  const std::span<const Machine::Held> held = dispatch_.machine().held();
  if (held.empty() || !dispatch_.layout().site().reservations.empty()) return now;
  const Instant next_exposure = dispatch_.preemption().is_on()
                                    ? dispatch_.ready_selector().times().next_exposure(now)
                                    : kNever;
  const Instant until = std::min({first_trials_repeat_until_, slices.boundary_after(now),
                                  held.front().expected_end, next_exposure});
  if (!has_met_window_end_) return until;
  const auto beyond =
      std::ranges::upper_bound(held, trials_.last_time(), {}, &Machine::Held::expected_end);
  const Instant reach = std::min(slices.window().end + config_.bf_resolution,
                                 beyond == held.end() ? kNever : beyond->expected_end);
  return std::min(until, reach - config_.bf_window);
}

}  // namespace fairwarp::slurm
