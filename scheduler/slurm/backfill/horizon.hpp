#pragma once

#include <algorithm>
#include <span>

#include "scheduler/slurm/priority/queue.hpp"

namespace fairwarp::slurm {

/// How far into the queue a backfill cycle can still start a job. Its plans are erased unused, so
/// it need go no further. The horizon only comes closer, until a job is preempted.
class Horizon {
 public:
  Horizon() = default;
  Horizon(const Horizon&) = delete;
  Horizon& operator=(const Horizon&) = delete;
  virtual ~Horizon() = default;

  /// Call it before Placer::reset(). `counts_each_once` says that no entry is skipped or tested
  /// twice.
  virtual void reset(Instant now, QueueCursor& queue, bool counts_each_once) = 0;
  /// Call it after a start or a promise.
  virtual void follow_map() = 0;
  /// Call it after a job has preempted others, which may leave room for any job behind it.
  virtual void jobs_preempted() {}
  /// Records that the job at `position` counted towards bf_max_job_test.
  virtual void tested(std::size_t /*position*/) {}

  /// Until when a cycle with the same jobs and promises would have this horizon, or a closer one.
  virtual Instant repeats_until() const { return kNever; }

  /// No job from this position on can start or preempt in the cycle, unless an earlier one
  /// preempts.
  std::size_t end() const { return end_; }
  /// No job from this position on can start or preempt in the cycle, whatever happens.
  virtual std::size_t farthest_end() const { return end_; }

 protected:
  /// Puts the horizon at the end of the queue, and returns the entries before it. A deep queue is
  /// not looked through: then the horizon is kWholeQueue, and these are only the first.
  std::span<const Entry> open(QueueCursor& queue, const Config& config) {
    constexpr std::size_t kEntriesPerTest = 16;
    const std::size_t depth = kEntriesPerTest * config.bf_max_job_test;
    const bool is_deep = queue.has(depth);
    end_ = is_deep ? kWholeQueue : queue.known().size();
    return queue.known().first(std::min(depth, queue.known().size()));
  }

  void pull_in_to(std::size_t position) { end_ = std::min(end_, position); }
  void push_out_to(std::size_t position) { end_ = std::max(end_, position); }

  /// Moves it back to the last entry that may start.
  template <class MayStart>
  void pull_in_to_last(std::span<const Entry> queue, MayStart may_start) {
    if (end_ == kWholeQueue) return;
    while (end_ > 0 && !may_start(queue[end_ - 1])) --end_;
  }

 private:
  std::size_t end_ = 0;
};

}  // namespace fairwarp::slurm
