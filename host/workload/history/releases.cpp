#include "host/workload/history/releases.hpp"

#include <fmt/format.h>

#include <algorithm>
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

/// 0 if the record shows no throttle.
std::uint32_t throttle_seen_in(Tasks tasks, std::int64_t first_eligible) {
  const auto is_late = [&](const HistoryJob& task) {
    return task.times.eligible != kUnknownSeconds &&
           task.times.eligible > first_eligible + kSubmitLag;
  };
  const bool is_named = std::ranges::count(tasks, Delay::kThrottle, &HistoryJob::delay) > 0;
  if (!is_named && std::ranges::none_of(tasks, is_late)) return 0;

  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> ends;
  for (const HistoryJob& task : tasks) {
    if (!task.has_run || task.times.start == kUnknownSeconds) continue;
    starts.push_back(task.times.start);
    ends.push_back(task.state == SacctState::kRunning ? kUnknownSeconds : end_of_run(task));
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  const auto follows_an_end = [&](const HistoryJob& task) {
    const auto end = std::ranges::lower_bound(ends, task.times.eligible - kTellingLag);
    return is_late(task) && end != ends.end() && *end <= task.times.eligible;
  };
  if (!is_named &&
      2 * std::ranges::count_if(tasks, follows_an_end) <= std::ranges::count_if(tasks, is_late)) {
    return 0;
  }
  std::ptrdiff_t most = 1;
  for (std::ptrdiff_t i = 0; i < std::ssize(starts); ++i) {
    most = std::max(most, i + 1 - (std::ranges::upper_bound(ends, starts[i]) - ends.begin()));
  }
  return static_cast<std::uint32_t>(most);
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

  void examine(Tasks tasks) {
    const HistoryJob& first =
        *std::ranges::min_element(tasks, {}, [](const auto& task) { return task.times.eligible; });
    const std::int64_t delay = std::int64_t{first.times.eligible} - first.times.submit;
    std::uint32_t throttle = 0;
    for (const HistoryJob& task : tasks) {
      throttle = std::max(throttle, history_.details[task.details].throttle);
    }
    if (throttle == 0 && tasks.size() > 1) {
      throttle = throttle_seen_in(tasks, first.times.eligible);
      throttles_ += throttle > 0 ? 1 : 0;
    }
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
    const DetailsId id = history_.details.next_id();
    history_.details.push_back(std::move(details));
    for (HistoryJob& task : tasks) task.details = id;
  }

  /// When a dependency was met, or nothing if the history does not show that.
  std::optional<std::int64_t> time_met(const Dependency& dependency) const {
    if (dependency.kind == Dependency::Kind::kSingleton) return std::nullopt;
    std::optional<std::int64_t> last;
    for (const HistoryJob& other : tasks_of(dependency.number)) {
      if (dependency.task != kNoTask && other.task != dependency.task) continue;
      if (!has_ended_run(other)) continue;
      const std::int64_t time = dependency.kind == Dependency::Kind::kAfter
                                    ? other.times.start + dependency.delay.count()
                                    : end_of_run(other);
      last = std::max(time, last.value_or(time));
    }
    return last;
  }

  /// Leaves a job the dependencies that were met before it became eligible, and returns whether it
  /// did so as the last of them was.
  bool keep_borne_out(const HistoryJob& job, JobDetails& details) const {
    using enum Dependency::Kind;
    bool is_explained = false;
    std::erase_if(details.dependencies, [&](const Dependency& dependency) {
      const std::optional<std::int64_t> met = time_met(dependency);
      if (!met || dependency.number >= job.number) return true;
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
  std::size_t throttles_ = 0;
  std::size_t dependents_ = 0;
};

}  // namespace

void find_releases(History& history, const Notify& notify) {
  ReleaseFinder(history).run(notify);
}

}  // namespace fairwarp
