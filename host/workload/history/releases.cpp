#include "host/workload/history/releases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <vector>

namespace fairwarp {
namespace {

/// The controller may take a pass of its main scheduler to notice that a job is free to go.
constexpr std::int64_t kLongestLag = 90;
/// Without a word of it in the record, only so short a lag is more than chance.
constexpr std::int64_t kTellingLag = 2;
/// An array's tasks may become eligible so long after their submission, for no reason.
constexpr std::int64_t kSubmitLag = 5;

using Tasks = std::ranges::subrange<std::deque<HistoryJob>::iterator>;
using Delay = HistoryJob::Delay;

std::int64_t end_of_run(const HistoryJob& job) {
  const JobTimes& times = job.times;
  return times.end != kUnknownSeconds ? times.end : std::int64_t{times.start} + times.elapsed;
}

bool has_ended_run(const HistoryJob& job) {
  return job.has_run && job.times.start != kUnknownSeconds && job.state != SacctState::kRunning;
}

/// When the tasks of an array that ran began and ended.
struct TaskRuns {
  explicit TaskRuns(const Tasks& tasks) {
    for (const HistoryJob& task : tasks) {
      if (!task.has_run || task.times.start == kUnknownSeconds) continue;
      starts.push_back(task.times.start);
      ends.push_back(task.state == SacctState::kRunning ? kUnknownSeconds : end_of_run(task));
    }
    std::ranges::sort(starts);
    std::ranges::sort(ends);
  }

  std::uint32_t most_at_once() const {
    std::ptrdiff_t most = 1;
    for (std::ptrdiff_t i = 0; i < std::ssize(starts); ++i) {
      most = std::max(most, i + 1 - (std::ranges::upper_bound(ends, starts[i]) - ends.begin()));
    }
    return static_cast<std::uint32_t>(most);
  }

  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> ends;
};

/// Whether most of the tasks that became eligible late did so as another ended.
bool follow_one_another(const Tasks& tasks, std::int64_t first_eligible) {
  const auto is_late = [&](const HistoryJob& task) {
    return task.times.eligible != kUnknownSeconds &&
           task.times.eligible > first_eligible + kSubmitLag;
  };
  const std::ptrdiff_t late = std::ranges::count_if(tasks, is_late);
  if (late == 0) return false;
  const TaskRuns runs(tasks);
  const auto follows_an_end = [&](const HistoryJob& task) {
    const auto end = std::ranges::lower_bound(runs.ends, task.times.eligible - kTellingLag);
    return is_late(task) && end != runs.ends.end() && *end <= task.times.eligible;
  };
  return 2 * std::ranges::count_if(tasks, follows_an_end) > late;
}

bool goes_task_by_task(const JobDetails& details) {
  return std::ranges::count(details.dependencies, Dependency::Kind::kAfterCorr, &Dependency::kind) >
         0;
}

class ReleaseFinder {
 public:
  explicit ReleaseFinder(History& history) : history_(history) {}

  void run(const Notify& notify) {
    for (auto first = history_.jobs.begin(); first != history_.jobs.end();) {
      const auto last = std::find_if(first, history_.jobs.end(), [&](const HistoryJob& job) {
        return job.number != first->number;
      });
      if (first->delay != Delay::kNotRecorded) examine({first, last});
      first = last;
    }
    if (throttles_ + dependents_ == 0) return;
    notify(fmt::format(
        "the record shows when jobs became eligible but not always why, so {} throttles of arrays "
        "and {} dependencies are inferred from it",
        throttles_, dependents_));
  }

 private:
  Tasks tasks_of(std::int64_t number) const {
    return std::ranges::equal_range(history_.jobs, number, {}, &HistoryJob::number);
  }

  /// 0 if the record shows none. One that was given may have been raised since.
  std::uint32_t throttle_of(const Tasks& tasks, const HistoryJob& first) {
    std::uint32_t given = 0;
    for (const HistoryJob& task : tasks)
      given = std::max(given, history_.details[task.details].throttle);
    if (given == 0) {
      const bool is_seen = std::ranges::count(tasks, Delay::kThrottle, &HistoryJob::delay) > 0 ||
                           (!goes_task_by_task(history_.details[first.details]) &&
                            follow_one_another(tasks, first.times.eligible));
      if (!is_seen || tasks.size() == 1) return 0;
      ++throttles_;
    }
    return std::max(given, TaskRuns(tasks).most_at_once());
  }

  void examine(const Tasks& tasks) {
    const HistoryJob& first =
        *std::ranges::min_element(tasks, {}, [](const auto& task) { return task.times.eligible; });
    const std::int64_t delay = std::int64_t{first.times.eligible} - first.times.submit;
    const std::uint32_t throttle = throttle_of(tasks, first);
    if (throttle == 0 && delay <= kSubmitLag && first.delay != Delay::kDependency &&
        history_.details[first.details].dependencies.empty()) {
      return;
    }

    JobDetails details = history_.details[first.details];
    details.throttle = throttle;
    bool is_explained = keep_borne_out(first, details);
    if (!is_explained && delay > 0 && first.delay != Delay::kByChoice) {
      if (const std::optional<Dependency> found = dependency_seen_in(first)) {
        if (std::exchange(details.needs_any_dependency, false)) details.dependencies.clear();
        details.dependencies.push_back(*found);
        is_explained = true;
        ++dependents_;
      }
    }
    if (first.times.eligible != kUnknownSeconds &&
        (throttle > 0 || !details.dependencies.empty())) {
      details.begin_delay = Duration{is_explained ? 0 : std::max<std::int64_t>(delay, 0)};
    }
    if (details == history_.details[first.details] && throttle == 0) return;
    hand_out(std::move(details), tasks, first.times.eligible);
  }

  /// A task that became eligible long after the first, for no known reason, keeps its own time.
  void hand_out(JobDetails details, const Tasks& tasks, std::int64_t first_eligible) {
    const bool explains_all = details.throttle > 0 || goes_task_by_task(details);
    const DetailsId id = history_.details.next_id();
    history_.details.push_back(std::move(details));
    for (HistoryJob& task : tasks) {
      const bool is_explained = explains_all || task.times.eligible <= first_eligible + kLongestLag;
      task.details = is_explained ? id : without_dependencies(id);
    }
  }

  /// `id` is the last but for what this adds.
  DetailsId without_dependencies(DetailsId id) {
    const DetailsId plain{index(id) + 1};
    if (history_.details.next_id() == plain) {
      JobDetails details = history_.details[id];
      details.dependencies.clear();
      details.begin_delay.reset();
      history_.details.push_back(std::move(details));
    }
    return plain;
  }

  /// When a dependency was met, or nothing if the history does not show that.
  std::optional<std::int64_t> time_met(const Dependency& dependency) {
    if (dependency.kind == Dependency::Kind::kSingleton) return std::nullopt;
    const bool is_on_start = dependency.kind == Dependency::Kind::kAfter;
    const auto [known, is_new] =
        met_.try_emplace({dependency.number, dependency.task, is_on_start});
    std::optional<std::int64_t>& last = known->second;
    if (is_new) {
      Tasks others = tasks_of(dependency.number);
      if (dependency.task != kNoTask)
        others = std::ranges::equal_range(others, dependency.task, {}, &HistoryJob::task);
      for (const HistoryJob& other : others) {
        if (!has_ended_run(other)) continue;
        last = std::max<std::int64_t>(is_on_start ? other.times.start : end_of_run(other),
                                      last.value_or(0));
      }
    }
    return last && is_on_start ? *last + dependency.delay.count() : last;
  }

  /// Whether a job of the history had yet to end. An array's last tasks are the last to do so.
  bool is_under_way(std::int64_t number) const {
    const Tasks tasks = tasks_of(number);
    return !tasks.empty() && (tasks.back().state == SacctState::kPending ||
                              tasks.back().state == SacctState::kRunning);
  }

  /// Leaves a job the dependencies that were met before it became eligible, and returns whether it
  /// did so as the last of them was.
  bool keep_borne_out(const HistoryJob& job, JobDetails& details) {
    using enum Dependency::Kind;
    bool is_explained = false;
    std::erase_if(details.dependencies, [&](const Dependency& dependency) {
      if (dependency.kind == kSingleton || dependency.number >= job.number) return true;
      if (job.state == SacctState::kPending && is_under_way(dependency.number)) {
        is_explained = true;
        return false;
      }
      const std::optional<std::int64_t> met = time_met(dependency);
      if (!met) return true;
      const bool may_be_later = dependency.kind == kAfterCorr || details.needs_any_dependency;
      if (*met > job.times.eligible && !may_be_later) return true;
      is_explained |= job.times.eligible <= *met + kLongestLag;
      return false;
    });
    // The other job ended as this one hoped, and must not doom it by ending otherwise here.
    for (Dependency& dependency : details.dependencies) {
      if (dependency.kind == kAfterOk || dependency.kind == kAfterNotOk)
        dependency.kind = kAfterAny;
    }
    return is_explained;
  }

  std::optional<Dependency> dependency_seen_in(const HistoryJob& job) {
    if (job.times.eligible == kUnknownSeconds) return std::nullopt;
    const auto key = [](const HistoryJob* each) {
      return std::pair(each->owner, end_of_run(*each));
    };
    if (!std::exchange(has_listed_ends_, true)) {
      for (const HistoryJob& each : history_.jobs) {
        if (has_ended_run(each)) by_end_.push_back(&each);
      }
      std::ranges::stable_sort(by_end_, {}, key);
    }
    const std::int64_t lag = job.delay == Delay::kDependency ? kLongestLag : kTellingLag;
    const std::int64_t earliest =
        std::max<std::int64_t>(job.times.eligible - lag, job.times.submit + 1);
    const auto first = std::ranges::lower_bound(by_end_, std::pair(job.owner, earliest), {}, key);
    auto other = std::ranges::upper_bound(
        by_end_, std::pair<OwnerId, std::int64_t>(job.owner, job.times.eligible), {}, key);
    while (other > first) {
      const HistoryJob& ended = **--other;
      if (ended.number >= job.number || ended.times.submit > job.times.submit) continue;
      const Dependency on_all{.number = ended.number};
      return time_met(on_all) == end_of_run(ended)
                 ? on_all
                 : Dependency{.number = ended.number, .task = ended.task};
    }
    return std::nullopt;
  }

  History& history_;
  /// The runs that have ended, by owner and end.
  std::vector<const HistoryJob*> by_end_;
  bool has_listed_ends_ = false;
  /// By job, task and whether it is a start that is waited for.
  std::map<std::tuple<std::int64_t, std::uint32_t, bool>, std::optional<std::int64_t>> met_;
  std::size_t throttles_ = 0;
  std::size_t dependents_ = 0;
};

}  // namespace

void find_releases(History& history, const Notify& notify) {
  ReleaseFinder(history).run(notify);
}

}  // namespace fairwarp
