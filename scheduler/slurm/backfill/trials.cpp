#include "scheduler/slurm/backfill/trials.hpp"

#include <algorithm>

#include "scheduler/slurm/backfill/reservation_times.hpp"

namespace fairwarp::slurm {

void Trials::begin_cycle(Instant now) {
  now_ = now;
  const Interval window{round_down(now, config_.bf_resolution),
                        round_down(now + config_.bf_window, config_.bf_resolution)};
  slices_.reset(window);
  placer_.reset(now, window);
  licenses_.clear();
  if (!config_.reserves_running_jobs() && !config_.plans_licenses()) return;
  for (const auto& [key, job] : dispatch_.running()) reserve_running(job);
}

/// Only a job that asked for whole nodes and cannot be preempted has its nodes promised, and
/// under select/linear none has.
void Trials::reserve_running(const RunningJob& job) {
  const Interval window = slices_.window();
  Interval during = config_.on_grid({window.begin, std::max(job.expected_end, window.begin)});
  if (!config_.bf_licenses) during.end = std::max(during.end, job.expected_end);
  if (config_.plans_licenses()) licenses_.take(job.tres, during);
  if (!config_.reserves_running_jobs() || job.is_anonymous) return;

  const Site& site = dispatch_.layout().site();
  const bool keeps_nodes = config_.cons_tres &&
                           (site.requests[job.submission.request].is_exclusive ||
                            site.partitions[job.partition].is_exclusive) &&
                           !dispatch_.preemption().has_preempt_mode(job);
  if ((!keeps_nodes && !licenses_.concerns(job.tres)) ||
      slices_.records() >= config_.node_space_size()) {
    return;
  }
  during = config_.on_grid({window.begin, std::max(job.expected_end, window.begin)});
  during.end = std::min(during.end, window.end);
  add_promise(during,
              keeps_nodes ? placer_.promise_held(job.allocation.nodes, during) : Placer::Promise{});
}

Verdict Trials::run(const Entry& job, bool may_reserve, Instant from) {
  Verdict verdict;
  for (Instant time = std::max(now_, from); time <= last_time();) {
    time = try_at(time, job, may_reserve, verdict);
  }
  end_job();
  return verdict;
}

Instant Trials::try_at(Instant time, const Entry& job, bool may_reserve, Verdict& verdict) {
  const Instant next = make_trial(time, job, may_reserve, verdict);
  if (!is_past_window(next)) return next;
  verdict.is_dropped = verdict.start == kNever;
  return kNever;
}

Instant Trials::make_trial(Instant time, const Entry& job, bool may_reserve, Verdict& verdict) {
  using enum Verdict::Kind;
  if (const Instant later = put_off(job, time); later > time) {
    if (may_reserve && later > last_time() && later != kNever && plans_licenses_of(job) &&
        later == licenses_allow_from(job, time)) {
      verdict = {kBeyondWindow, later, true, verdict.first_found};
    }
    return may_reserve ? later : kNever;
  }
  const Trial trial = trial_at(job, time);
  const std::optional<Instant> start = placer_.earliest(trial);
  verdict.had_fit |= start.has_value();
  if (Amount* const tried = dispatch_.tried_cpus_of(job); tried != nullptr && start)
    *tried = chosen_cpus(job);
  if (start == now_) {
    verdict = {kStartNow, now_, true};
    return kNever;
  }
  if (!may_reserve) return kNever;
  if (!start) {
    has_failed_ |= has_growing_clearance(job) &&
                   (config_.release.any_failure_restores_limit || placer_.has_candidates(trial));
    return trial.next;
  }

  // After an overlap the job is tried again at its planned start. That is later than this trial,
  // whose candidates have no promise in the way, and inside the window, where all promises are.
  const bool is_in_time = *start <= trial.next;
  const bool is_tested_first = config_.release.overlap_tested_first;
  const bool is_in_the_way = (is_in_time || is_tested_first) && overlaps(job, *start);
  if (!is_in_the_way || !is_tested_first)
    verdict.first_found = std::min(verdict.first_found, *start);
  if (is_in_the_way) return *start;
  if (!is_in_time) return trial.next;
  verdict = {*start > last_time() ? kBeyondWindow : kReserve, *start, true, verdict.first_found};
  return kNever;
}

/// The time to which a trial moves before any nodes are looked at. It is kNever if the job's own
/// reservation is over.
Instant Trials::put_off(const Entry& job, Instant time) {
  if (has_reservations())
    time = first_open_time(dispatch_.layout(), job, now_, time, clearance(job));
  if (time != kNever && dispatch_.heeds_owners(job)) time = keep_off_other_users(job, time);
  return time != kNever && plans_licenses_of(job) ? licenses_allow_from(job, time) : time;
}

/// Sets aside the nodes that other users keep from the job, the longest kept first. If the job
/// cannot spare one, returns the time when that comes free.
Instant Trials::keep_off_other_users(const Entry& job, Instant time) {
  const Layout& layout = dispatch_.layout();
  const Request& request = *job.needs->request;
  NodeSet open = layout.usable(job.partition());
  dispatch_.eligibility().withhold(*job.needs,
                                   outlook_of(config_, now_, {time, time + clearance(job)}), open);
  std::uint32_t left = open.count();
  Instant start = time;
  kept_off_ = NodeSet::none(layout.nodes());
  kept_until_ = kNever;
  dispatch_.owners().for_each_kept_from(job, [&](NodeId node, Instant end) {
    if (!config_.release.trials_outlast_owners) return kept_off_.insert(node);
    if (start > time || end <= time || !open.contains(node)) return;
    if (left <= request.min_nodes || overlap({node, 1}, request.required_nodes) > 0) start = end;
    kept_off_.insert(node);
    kept_until_ = end;
    --left;
  });
  placer_.keep_off(&kept_off_);
  return start;
}

void Trials::end_job() {
  placer_.keep_off(nullptr);
  kept_until_ = kNever;
  has_failed_ = false;
}

Instant Trials::licenses_allow_from(const Entry& job, Instant time) const {
  const Instant end = licenses_.end_of_shortage(
      job.needs->request->licenses, Trial{job, job.duration(), now_, time}.unpromised());
  // The map knows of no shortage past its window, but selection may.
  return end == kNever || config_.release.licenses_tested_in_selection
             ? end
             : std::min(end, std::max(time, slices_.window().end));
}

Amount Trials::chosen_cpus(const Entry& job) {
  const Amount cpus = placer_.chosen_cpus();
  return cpus > 0 ? cpus : job.needs->cpus_if_idle(dispatch_.layout(), placer_.chosen());
}

Trial Trials::trial_at(const Entry& job, Instant time) {
  Trial trial{job, job.duration(), now_, time, kNever, clearance(job)};
  auto [next, past_search] =
      slices_.look_ahead(time, search_reach(job), placer_.first_heeded_return(trial));
  if (config_.release.trial_after_search_runs_out) next = std::min(next, past_search);
  if (has_reservations() &&
      dispatch_.eligibility().is_overlapped(*job.needs, trial.outlook(config_))) {
    const Instant after = time_after_reservation(dispatch_.layout(), trial.outlook(config_));
    if (after < slices_.window().end) next = std::min(next, after);
  }
  trial.next = next == kNever ? kept_until_ : next;
  return trial;
}

/// Slurm looks for advance reservations only at the trial's time, so a later start may run into
/// one. Where every job is planned, the start keeps clear of them too.
bool Trials::overlaps(const Entry& job, Instant start) {
  const Interval planned{start, start + job.duration()};
  return placer_.chosen_are_promised(config_.on_grid(planned)) ||
         (plans_licenses_of(job) && licenses_allow_from(job, start) > start) ||
         (config_.never_gives_up && has_reservations() && start < slices_.window().end &&
          dispatch_.eligibility().is_reserved(*job.needs, {planned}, placer_.chosen()));
}

/// Until a trial has enough candidates, each leads to the next trial time.
bool Trials::has_candidates(const Entry& job, bool may_reserve, Instant from) {
  bool has_enough = false;
  for (Instant time = std::max(now_, from);
       time <= last_time() && !is_past_window(time) && !has_enough;) {
    if (const Instant later = put_off(job, time); later > time) {
      time = may_reserve ? later : kNever;
      continue;
    }
    const Trial trial = trial_at(job, time);
    has_enough = placer_.has_candidates(trial);
    has_failed_ = has_growing_clearance(job) && config_.release.any_failure_restores_limit;
    time = may_reserve ? trial.next : kNever;
  }
  end_job();
  return has_enough;
}

Duration Trials::time_limit(const Entry& job, std::span<const NodeRun> nodes) {
  if (job.duration() == job.time_limit || !config_.release.minimum_time_is_stretched) {
    return job.duration();
  }
  Duration limit = std::chrono::floor<std::chrono::minutes>(placer_.first_promise(nodes) - now_);
  limit = std::clamp(limit, job.duration(), job.time_limit);
  const bool is_free =
      !dispatch_.eligibility().is_reserved(*job.needs, {{now_, now_ + limit}}, nodes);
  return is_free ? limit : job.duration();
}

Interval Trials::reserve(const Entry& job, Instant start) {
  Interval during = config_.on_grid({start, start + job.duration()});
  during.end = std::min(during.end, slices_.window().end);
  if (config_.plans_licenses()) licenses_.take(job.needs->request->licenses, during);
  add_promise(during, placer_.promise_chosen(during));
  return during;
}

void Trials::add_promise(Interval during, Placer::Promise promise) {
  slices_.add_promise(during, promise.nodes, promise.handovers,
                      config_.bf_licenses ? &licenses_ : nullptr);
}

}  // namespace fairwarp::slurm
