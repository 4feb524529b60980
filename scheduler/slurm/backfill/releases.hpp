#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include "scheduler/slurm/backfill/placer.hpp"

namespace fairwarp::slurm {

/// Where a job stands among the running ones: Machine::held() has this many entries up to and
/// including its last. Idle nodes have rank 0.
using ReleaseRank = std::uint32_t;
inline constexpr ReleaseRank kNoRank = 0xffffffff;

/// A trial's candidates by rank. next_rank() is that of the next ones, or kNoRank, and take()
/// releases all of that rank. take_through() releases those that end by a time. fit() runs node
/// selection on those released.
template <class T>
concept RankedCandidates = requires(T candidates, Instant time) {
  { candidates.next_rank() } -> std::same_as<ReleaseRank>;
  { candidates.last_rank() } -> std::same_as<ReleaseRank>;
  candidates.take();
  candidates.take_through(time);
  { candidates.fit() } -> std::same_as<bool>;
};

/// How Slurm's select plugins look ahead: they imagine running jobs ending, by expected end, until
/// a job fits. cons_tres does so in batches that widen, so its estimate can be well after the true
/// earliest start, and jobs on unrelated nodes affect it.
template <RankedCandidates Candidates>
class Releases {
 public:
  Releases(const Config& config, const Machine& machine, Candidates& candidates)
      : config_(config), machine_(machine), candidates_(candidates) {}

  /// Takes candidates until the job fits. Returns the trial's time if it fits by then, or else the
  /// start after the job released last, or nothing if there is no fit.
  std::optional<Instant> until_fit(const Trial& trial) {
    // select/linear is never told the trial's times.
    const bool is_told = config_.cons_tres && config_.release.trial_releases_ended_jobs;
    const Instant ended =
        trial.time - Duration{config_.release.trial_releases_its_own_second ? 0 : 1};
    candidates_.take_through(is_told && trial.time > trial.now ? ended : Instant::min());
    if (candidates_.fit()) return trial.time;

    if constexpr (requires { candidates_.take_to_fit(trial.next); }) {
      if (!config_.cons_tres) return one_by_one(trial);
    }
    const Instant stop = config_.releases_stop_at_next_trial() ? trial.next : kNever;
    do {
      if (!release_job(stop)) return std::nullopt;
      if (config_.cons_tres) finish_batch(stop);
    } while (!candidates_.fit());
    return trial.start_after(end_of(last()), config_);
  }

 private:
  /// The grid of the batches, and their first width.
  static constexpr Duration kBatchStep{30};

  /// A shortcut for candidates that can find by themselves after which job enough are free. Unless
  /// an overlap is tested first, a start after the next trial time is as good as no fit.
  std::optional<Instant> one_by_one(const Trial& trial) {
    candidates_.take_to_fit(config_.release.overlap_tested_first ? kNever : trial.next);
    if (!candidates_.fit()) return std::nullopt;
    return trial.start_after(end_of(last()), config_);
  }

  ReleaseRank last() const { return candidates_.last_rank(); }
  Instant end_of(ReleaseRank rank) const {
    return rank == 0 ? Instant::min() : machine_.held()[rank - 1].expected_end;
  }

  /// The place in Machine::held() of the job after the last one released. Those that the planned
  /// job may preempt are not among the jobs that end.
  std::size_t after_last() const {
    std::size_t next = last();
    if constexpr (requires { candidates_.may_preempt(machine_.held().front()); }) {
      const std::span<const Machine::Held> held = machine_.held();
      while (next < held.size() && candidates_.may_preempt(held[next])) ++next;
    }
    return next;
  }

  /// Releases the next job that holds a candidate, if it ends by `stop`.
  bool release_job(Instant stop) {
    const ReleaseRank rank = candidates_.next_rank();
    if (rank == kNoRank || end_of(rank) > stop) return false;
    candidates_.take();
    return true;
  }

  /// A batch goes on while the job after the last one, relevant or not, ends within its width. The
  /// width then doubles, or grows by bf_window_linear, until that job is inside.
  void finish_batch(Instant stop) {
    const std::span<const Machine::Held> held = machine_.held();
    if (anchor_ == kNever) anchor_ = round_down(end_of(last()), kBatchStep) + kBatchStep;
    candidates_.take_through(std::min(anchor_ + width_, stop));
    std::size_t next = after_last();
    for (; next < held.size() && held[next].expected_end <= anchor_ + width_; next = after_last()) {
      if (!release_job(stop)) return;
    }
    if (next == held.size()) return;
    const Duration needed = held[next].expected_end - anchor_;
    const Duration step = config_.bf_window_linear;
    if (step > Duration::zero()) width_ += step * ((needed - width_ + step - Duration{1}) / step);
    while (width_ < needed) width_ *= 2;
  }

  const Config& config_;
  const Machine& machine_;
  Candidates& candidates_;
  Instant anchor_ = kNever;
  Duration width_ = kBatchStep;
};

}  // namespace fairwarp::slurm
