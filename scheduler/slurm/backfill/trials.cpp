#include "scheduler/slurm/backfill/trials.hpp"

#include <algorithm>

namespace fairwarp::slurm {

void Trials::begin_cycle(Instant now) {
  now_ = now;
  const Interval window{round_down(now, config_.bf_resolution),
                        round_down(now + config_.bf_window, config_.bf_resolution)};
  slices_.reset(window);
  placer_.reset(now, window);
}

Verdict Trials::run(const Entry& job, bool may_reserve) {
  Verdict verdict;
  for (Instant time = now_; time <= last_time();) time = try_at(time, job, may_reserve, verdict);
  return verdict;
}

Instant Trials::try_at(Instant time, const Entry& job, bool may_reserve, Verdict& verdict) {
  using enum Verdict::Kind;
  const Trial trial = trial_at(job, time);
  const std::optional<Instant> start = placer_.earliest(trial);
  verdict.had_fit |= start.has_value();
  if (start == now_) {
    verdict = {kStartNow, now_, true};
    return kNever;
  }
  if (!may_reserve) return kNever;
  if (!start) return trial.next;

  // After an overlap the job is tried again at its planned start. That is later than this trial,
  // whose candidates have no promise in the way, and inside the window, where all promises are.
  const bool is_in_time = *start <= trial.next;
  if ((is_in_time || config_.release.overlap_tested_first) && overlaps(job, *start)) return *start;
  if (!is_in_time) return trial.next;
  verdict = {*start > last_time() ? kBeyondWindow : kReserve, *start, true};
  return kNever;
}

Trial Trials::trial_at(const Entry& job, Instant time) {
  const Duration duration = job.duration();
  auto [next, past_search] =
      slices_.look_ahead(time, search_reach(job), placer_.first_heeded_return(job, time));
  if (config_.release.trial_after_search_runs_out) next = std::min(next, past_search);
  if (has_reservations()) {
    next = std::min(
        next, dispatch_.eligibility().next_reservation_end(*job.needs, {time, time + duration}));
  }
  return {job, duration, now_, time, next};
}

/// Slurm looks for advance reservations only at the trial's time. Here a plan keeps clear of them
/// at its own time too.
bool Trials::overlaps(const Entry& job, Instant start) {
  const Interval planned{start, start + job.duration()};
  return placer_.chosen_are_promised(config_.on_grid(planned)) ||
         (has_reservations() && start < slices_.window().end &&
          dispatch_.eligibility().is_reserved(*job.needs, planned, placer_.chosen()));
}

/// Until a trial has enough candidates, each leads to the next trial time.
bool Trials::has_candidates(const Entry& job, bool may_reserve) {
  for (Instant time = now_; time <= last_time();) {
    const Trial trial = trial_at(job, time);
    if (placer_.has_candidates(trial)) return true;
    time = may_reserve ? trial.next : kNever;
  }
  return false;
}

Duration Trials::time_limit(const Entry& job, std::span<const NodeRun> nodes) {
  if (job.duration() == job.time_limit || !config_.release.minimum_time_is_stretched) {
    return job.duration();
  }
  Duration limit = std::chrono::floor<std::chrono::minutes>(placer_.first_promise(nodes) - now_);
  limit = std::clamp(limit, job.duration(), job.time_limit);
  const bool is_free =
      !dispatch_.eligibility().is_reserved(*job.needs, {now_, now_ + limit}, nodes);
  return is_free ? limit : job.duration();
}

Interval Trials::reserve(const Entry& job, Instant start) {
  Interval during = config_.on_grid({start, start + job.duration()});
  during.end = std::min(during.end, slices_.window().end);
  const auto [nodes, handovers] = placer_.promise_chosen(during);
  slices_.add_promise(during, nodes, handovers);
  return during;
}

}  // namespace fairwarp::slurm
