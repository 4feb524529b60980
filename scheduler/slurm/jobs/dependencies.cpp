#include "scheduler/slurm/jobs/dependencies.hpp"

namespace fairwarp::slurm {

void Dependencies::watch(const Submission& submission, AssocId user) {
  if (submission.details->throttle > 0) watched_.try_emplace(submission.number);
  for (const Dependency& dependency : submission.details->dependencies) {
    if (dependency.kind == Dependency::Kind::kSingleton) {
      by_name_.try_emplace({user, submission.details->name});
    } else {
      watched_.try_emplace(dependency.number);
    }
  }
}

void Dependencies::submitted(const Submission& submission, AssocId user) {
  if (!by_name_.empty()) {
    if (const auto found = by_name_.find({user, submission.details->name});
        found != by_name_.end()) {
      found->second.insert(submission.number);
      namesakes_of_[submission.number] = &found->second;
      watched_.try_emplace(submission.number);
    }
  }
  const auto found = watched_.find(submission.number);
  if (found == watched_.end()) return;
  const auto add = [&](std::uint32_t task) {
    ++found->second.all.waiting;
    ++found->second.tasks[task].waiting;
  };
  if (submission.tasks.empty()) add(Dependency::kEveryTask);
  std::ranges::for_each(submission.tasks, add);
}

void Dependencies::started(TaskName name, Instant now) {
  const auto found = watched_.find(name.number);
  if (found == watched_.end() || found->second.tasks[name.task].waiting == 0) return;
  for (Progress* const progress : {&found->second.all, &found->second.tasks[name.task]}) {
    --progress->waiting;
    ++progress->running;
    progress->last_start = std::max(progress->last_start, now);
  }
  news_.merge(found->second.awaited_by);
}

void Dependencies::unstarted(TaskName name) {
  const auto found = watched_.find(name.number);
  if (found == watched_.end() || found->second.tasks[name.task].running == 0) return;
  for (Progress* const progress : {&found->second.all, &found->second.tasks[name.task]}) {
    ++progress->waiting;
    --progress->running;
  }
  news_.merge(found->second.awaited_by);
}

void Dependencies::ended(TaskName name, bool has_succeeded, Instant now) {
  const auto found = watched_.find(name.number);
  if (found == watched_.end()) return;
  Progress& all = found->second.all;
  Progress& task = found->second.tasks[name.task];
  if (task.running == 0) started(name, now);
  if (task.running == 0) return;
  for (Progress* const progress : {&all, &task}) {
    --progress->running;
    progress->failed += has_succeeded ? 0 : 1;
  }
  if (all.waiting + all.running == 0) {
    if (auto namesakes = namesakes_of_.extract(name.number)) namesakes.mapped()->erase(name.number);
  }
  news_.merge(found->second.awaited_by);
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

bool Dependencies::is_throttled(const WaitingJob& job) const {
  const std::uint32_t throttle = job.submission.details->throttle;
  return throttle > 0 && watched_.at(job.submission.number).all.running >= throttle;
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
  if (const auto own = namesakes.lower_bound(number); own != namesakes.begin()) {
    return *std::prev(own);
  }
  const auto running = std::find_if(namesakes.upper_bound(number), namesakes.end(),
                                    [&](auto other) { return watched_.at(other).all.running > 0; });
  return running == namesakes.end() ? std::nullopt : std::optional(*running);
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
