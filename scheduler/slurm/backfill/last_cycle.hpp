#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// A backfill cycle that started nothing. A later one with the same running jobs and the same queue
/// takes the same steps, and so starts nothing either, up to Trials::repeats_until().
class LastCycle {
 public:
  explicit LastCycle(const Dispatch& dispatch) : dispatch_(dispatch) {}

  /// `entries` are all that the cycle could have started. `was_capped`: nor could any behind them.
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
  /// For a change to anything else that a cycle reads.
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
  struct Test {
    const Needs* needs;
    JobKey job;
    QosId qos;
    bool may_hold_nodes;

    bool operator==(const Test&) const = default;
  };

  Test test_of(const Entry& entry, Instant now) const {
    return {entry.needs, entry.job->id, entry.qos, dispatch_.may_hold_nodes(entry, now)};
  }

  const Dispatch& dispatch_;
  std::vector<Test> tests_;
  std::uint64_t changes_ = 0;
  bool was_capped_ = false;
  Instant until_ = Instant::min();
};

}  // namespace fairwarp::slurm
