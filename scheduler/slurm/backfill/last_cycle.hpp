#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// A backfill cycle that started nothing. A later one with the same running jobs and the same queue
/// takes the same steps, and so starts nothing either, up to TrialShortcuts::repeats_until().
class LastCycle {
 public:
  explicit LastCycle(const Dispatch& dispatch) : dispatch_(dispatch) {}

  /// `entries` are all that the cycle could have started. `was_capped` says that a cap ended it
  /// there, so that no job which joins the queue behind them can start either.
  void remember(Instant now, std::span<const Entry> entries, bool was_capped, Instant until) {
    const auto waits_task_by_task = [](const Entry& entry) {
      return entry.job->tasks_started > 0 && !entry.job->submission.details->dependencies.empty();
    };
    if (std::ranges::any_of(entries, waits_task_by_task)) return forget();
    tests_.clear();
    for (const Entry& entry : entries) tests_.push_back(test_of(entry, now));
    changes_ = dispatch_.machine().changes();
    was_capped_ = was_capped;
    until_ = until;
  }
  /// Call it after a change to anything that a cycle reads, other than the jobs and the time.
  void forget() { until_ = Instant::min(); }

  /// `horizon` is the new cycle's, and `entries` are the first in its queue.
  bool is_repeated(Instant now, std::span<const Entry> entries, std::size_t horizon) const {
    const std::size_t count = std::min(horizon, tests_.size());
    return now < until_ && changes_ == dispatch_.machine().changes() &&
           (was_capped_ || horizon == count) && entries.size() >= count &&
           std::equal(
               tests_.begin(), tests_.begin() + static_cast<std::ptrdiff_t>(count), entries.begin(),
               [&](const Test& test, const Entry& entry) { return test == test_of(entry, now); });
  }

 private:
  /// All that a cycle takes from an entry and that can differ from one cycle to the next.
  struct Test {
    const Needs* needs;
    JobKey job;
    QosId qos;
    std::uint32_t preempting_priority;
    bool may_hold_nodes;

    bool operator==(const Test&) const = default;
  };

  Test test_of(const Entry& entry, Instant now) const {
    return {entry.needs, entry.job->id, entry.qos,
            dispatch_.preemption().preemptor(entry, now).priority,
            dispatch_.may_hold_nodes(entry, now)};
  }

  const Dispatch& dispatch_;
  std::vector<Test> tests_;
  std::uint64_t changes_ = 0;
  bool was_capped_ = false;
  Instant until_ = Instant::min();
};

}  // namespace fairwarp::slurm
