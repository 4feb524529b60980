#include "scheduler/slurm/jobs/dependencies.hpp"

namespace fairwarp::slurm {

void Dependencies::watch(const Submission& submission, UserId user) {
  if (submission.details->throttle > 0) watched_.try_emplace(submission.number);
  for (const Dependency& dependency : submission.details->dependencies) {
    if (dependency.kind == Dependency::Kind::kSingleton) {
      by_name_.try_emplace({user, submission.details->name});
    } else {
      watched_.try_emplace(dependency.number);
    }
  }
}

bool Dependencies::would_miss_jobs(const Submission& submission, UserId user) const {
  // Each task of an outside array carries the throttle, so the first to come began the watch.
  if (watches_all_ || submission.outside) return false;
  const auto is_unwatched = [&](const Dependency& dependency) {
    return dependency.kind == Dependency::Kind::kSingleton
               ? !by_name_.contains({user, submission.details->name})
               : !watched_.contains(dependency.number);
  };
  return (submission.details->throttle > 0 && !watched_.contains(submission.number)) ||
         std::ranges::any_of(submission.details->dependencies, is_unwatched);
}

void Dependencies::catch_up(const Submission& submission, UserId user, std::uint32_t tasks_started,
                            std::optional<Instant> start) {
  if (submission.outside) return;
  const auto [place, is_new] = watched_.try_emplace(submission.number);
  place->second.is_caught_up |= is_new;
  if (!place->second.is_caught_up) return note_name(submission, user);
  Submission rest = submission;
  rest.tasks.erase(rest.tasks.begin(), rest.tasks.begin() + tasks_started);
  submitted(rest, user);
  if (start) started(rest, rest.tasks.empty() ? Dependency::kEveryTask : rest.tasks[0], *start);
}

/// An outside controller judges dependencies itself, so only its throttled arrays are followed.
Dependencies::Watched* Dependencies::find(const Submission& submission) {
  if (watched_.empty() || (submission.outside && submission.details->throttle == 0)) return nullptr;
  const auto found = watched_.find(submission.number);
  return found == watched_.end() ? nullptr : &found->second;
}

Dependencies::Watched* Dependencies::find(const Submission& submission, std::uint32_t task) {
  Watched* const watched = find(submission);
  return watched != nullptr && watched->tasks.contains(task) ? watched : nullptr;
}

void Dependencies::change_user(const Submission& submission, UserId user) {
  if (const Watched* const watched = find(submission); watched != nullptr && watched->name) {
    Namesakes& namesakes = by_name_[*watched->name];
    // This job may have waited for one of them, and others for it.
    for (const std::int64_t number : namesakes.unfinished)
      news_.merge(watched_.at(number).awaited_by);
    namesakes.unfinished.erase(submission.number);
    namesakes.running.erase(submission.number);
  }
  note_name(submission, user);
}

void Dependencies::note_name(const Submission& submission, UserId user) {
  if (submission.outside || (by_name_.empty() && !watches_all_)) return;
  UserAndName name{user, submission.details->name};
  if (!watches_all_ && !by_name_.contains(name)) return;
  Watched& watched = watched_[submission.number];
  by_name_[name].unfinished.insert(submission.number);
  if (watched.all.running > 0) by_name_[name].running.insert(submission.number);
  watched.name = std::move(name);
}

void Dependencies::note_progress(Watched& watched, std::int64_t number) {
  if (watched.name) {
    Namesakes& namesakes = by_name_[*watched.name];
    watched.all.running > 0 ? void(namesakes.running.insert(number))
                            : void(namesakes.running.erase(number));
    if (!is_rehearsing_ && watched.all.waiting + watched.all.running == 0)
      namesakes.unfinished.erase(number);
  }
  if (is_rehearsing_) return;
  news_.merge(watched.awaited_by);
}

void Dependencies::submitted(const Submission& submission, UserId user) {
  note_name(submission, user);
  Watched* const watched = find(submission);
  if (watched == nullptr) return;
  const auto add = [&](std::uint32_t task) {
    ++watched->all.waiting;
    ++watched->tasks[task].waiting;
  };
  if (submission.tasks.empty()) add(Dependency::kEveryTask);
  std::ranges::for_each(submission.tasks, add);
}

void Dependencies::started(const Submission& submission, std::uint32_t task, Instant now) {
  Watched* const watched = find(submission, task);
  if (watched == nullptr || watched->tasks[task].waiting == 0) return;
  for (Progress* const progress : {&watched->all, &watched->tasks[task]}) {
    --progress->waiting;
    ++progress->running;
    if (!is_rehearsing_) progress->last_start = std::max(progress->last_start, now);
  }
  note_progress(*watched, submission.number);
}

void Dependencies::unstarted(const Submission& submission, std::uint32_t task) {
  Watched* const watched = find(submission, task);
  if (watched == nullptr || watched->tasks[task].running == 0) return;
  for (Progress* const progress : {&watched->all, &watched->tasks[task]}) {
    ++progress->waiting;
    --progress->running;
  }
  note_progress(*watched, submission.number);
}

void Dependencies::ended(const Submission& submission, std::uint32_t task, bool has_succeeded,
                         Instant now) {
  Watched* const watched = find(submission);
  if (watched == nullptr) return;
  Progress& own = watched->tasks[task];
  if (own.running == 0) started(submission, task, now);
  if (own.running == 0) return;
  for (Progress* const progress : {&watched->all, &own}) {
    --progress->running;
    progress->failed += has_succeeded ? 0 : 1;
  }
  note_progress(*watched, submission.number);
}

void Dependencies::forget(const Submission& submission, std::uint32_t task) {
  Watched* const watched = find(submission, task);
  if (watched == nullptr || watched->tasks[task].waiting == 0) return;
  Progress& own = watched->tasks[task];
  --watched->all.waiting;
  if (--own.waiting + own.running == 0) watched->tasks.erase(task);
  note_progress(*watched, submission.number);
  if (submission.outside && watched->tasks.empty()) watched_.erase(submission.number);
}

Dependencies::Outcome Dependencies::test(const WaitingJob& job, Instant now) const {
  const Submission& submission = job.submission;
  if (submission.details->dependencies.empty()) return {};
  // The causes ascend from met to never met.
  Outcome outcome = test_one(submission.details->dependencies.front(), job, now);
  for (const Dependency& dependency : submission.details->dependencies) {
    const Outcome one = test_one(dependency, job, now);
    outcome.cause = submission.details->needs_any_dependency ? std::min(outcome.cause, one.cause)
                                                             : std::max(outcome.cause, one.cause);
    outcome.until = std::min(outcome.until, one.until);
  }
  return outcome;
}

bool Dependencies::is_throttled(const WaitingJob& job, std::uint32_t planned) const {
  const std::uint32_t throttle = job.submission.details->throttle;
  return throttle > 0 && watched_.at(job.submission.number).all.running + planned >= throttle;
}

void Dependencies::await(const WaitingJob& job) {
  for (const Dependency& dependency : job.submission.details->dependencies) {
    const std::optional<std::int64_t> number = dependency.kind == Dependency::Kind::kSingleton
                                                   ? namesake_ahead_of(job)
                                                   : dependency.number;
    if (number) watched_.at(*number).awaited_by.insert(job.key());
  }
}

/// Of the earlier ones it is the last, so that in a chain each end concerns one job.
std::optional<std::int64_t> Dependencies::namesake_ahead_of(const WaitingJob& job) const {
  const Namesakes& namesakes = by_name_.at({job.user, job.submission.details->name});
  const std::int64_t number = job.submission.number;
  if (const auto own = namesakes.unfinished.lower_bound(number);
      own != namesakes.unfinished.begin()) {
    return *std::prev(own);
  }
  const auto running = namesakes.running.upper_bound(number);
  return running == namesakes.running.end() ? std::nullopt : std::optional(*running);
}

Dependencies::Outcome Dependencies::test_one(const Dependency& dependency, const WaitingJob& job,
                                             Instant now) const {
  using enum Dependency::Kind;
  constexpr Outcome kWaits{Cause::kDependency};
  constexpr Outcome kNeverMet{Cause::kDependencyNeverSatisfied};
  if (dependency.has_failed) return kNeverMet;
  if (dependency.kind == kSingleton) return namesake_ahead_of(job) ? kWaits : Outcome{};

  const Watched& other = watched_.at(dependency.number);
  const std::uint32_t task = dependency.kind == kAfterCorr ? job.next_task() : dependency.task;
  const bool is_one_task =
      task != Dependency::kEveryTask && !other.tasks.contains(Dependency::kEveryTask);
  if (is_one_task ? !other.tasks.contains(task) : other.tasks.empty()) return {};
  const Progress& progress = is_one_task ? other.tasks.at(task) : other.all;

  if (progress.waiting > 0) return kWaits;
  if (dependency.kind == kAfter) {
    const Instant due = progress.last_start + dependency.delay;
    return due <= now ? Outcome{} : Outcome{Cause::kDependency, due};
  }
  if (progress.running > 0) return kWaits;
  const bool is_as_hoped = (progress.failed > 0) == (dependency.kind == kAfterNotOk);
  return dependency.kind == kAfterAny || is_as_hoped ? Outcome{} : kNeverMet;
}

}  // namespace fairwarp::slurm
