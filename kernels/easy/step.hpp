#pragma once

// The rule of Ensemble, as a core and a warp both run it. The queue is never sorted: a pass needs
// only its head, and the best of the few jobs that fit beside it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/ensemble.hpp"
#include "kernels/expiries.hpp"

namespace fairwarp::easy {

/// A line of waiting jobs, under its first.
struct alignas(16) Line {
  double rank;
  JobId job;
  std::uint32_t nodes;
  Duration limit;
  JobId line;
};

/// The memory of a queue. Column c of the line at place i is columns[c * room + i].
struct QueueRoom {
  Line* lines = nullptr;
  double* columns = nullptr;
  std::uint32_t room = 0;
};

/// The best line so far, which at first is none.
struct Choice {
  double rank = -HUGE_VAL;
  JobId job = kNoJob;
  std::uint32_t place = 0;
};

/// A `Team` is one core or the lanes of a warp, which all follow the same path:
///
/// | share(first, last, step) | This lane's part of first, first + step, ... below last         |
/// | any, least, best         | Pool a bool, a number or a Choice, for every lane               |
/// | sync()                   | Orders the lanes' accesses to memory                            |
/// | kBatch                   | How many neighbours a lane ranks at once                        |
/// | queue(), has_room(lines) | The queue's memory; whether it holds, or now holds, that many   |
/// | give_up(job)             | The job's value is not finite                                   |
/// | has_given_up()           | After that, or without room. The run is then void               |
///
/// A `Cluster` has the jobs, the running ones and the events of the second:
///
/// | job(id), input(k, id)           | An EasyJob, and an input of the order                     |
/// | start(id, now)                  | The job runs from now on                                  |
/// | first_to_free(nodes)            | As in Expiries                                            |
/// | release_expired(now)            | Returns the nodes of the jobs that reach their limit      |
/// | has_arrival(now), take_arrival  | The jobs that arrive, by id                               |
/// | has_end(now), take_end(now)     | The jobs that end, each with the nodes that it still held |
template <class Team, class Cluster>
class Step {
 public:
  FAIRWARP_HOST_DEVICE Step(Team& team, Cluster& cluster, std::span<const Instruction> program,
                            const OrderTraits& order, std::uint32_t nodes, bool backfills)
      : team_(team),
        cluster_(cluster),
        program_(program),
        order_(order),
        backfills_(backfills),
        free_(nodes) {}

  /// An outage may take nodes that jobs still hold, and then none is free for a while.
  FAIRWARP_HOST_DEVICE void add_free(std::int64_t nodes) { free_ += nodes; }

  /// Takes the events of a second. `has_outage_ended` asks for one more pass after them.
  FAIRWARP_HOST_DEVICE void run_second(Instant now, bool has_outage_ended = false) {
    if (order_.depends_on_time && now != now_) ranked_ = 0;
    now_ = now;
    free_ += cluster_.release_expired(now);
    // All events share one call of pass(), which keeps the kernel's code small.
    for (;;) {
      bool calls_for_pass = true;
      if (cluster_.has_arrival(now)) {
        calls_for_pass = submit(cluster_.take_arrival());
      } else if (cluster_.has_end(now)) {
        free_ += cluster_.take_end(now);
      } else if (has_outage_ended) {
        has_outage_ended = false;
      } else {
        return;
      }
      pass(calls_for_pass);
    }
  }

 private:
  /// A job fits if it is no wider than `extra`, or no wider than `free` and no longer than `time`.
  struct Opening {
    std::uint32_t free;
    std::uint32_t extra;
    Duration time;
  };

  static constexpr std::uint32_t kAnyWidth = std::numeric_limits<std::uint32_t>::max();

  FAIRWARP_HOST_DEVICE Line* lines() const { return team_.queue().lines; }
  FAIRWARP_HOST_DEVICE double& input(std::uint32_t k, std::uint32_t place) const {
    return team_.queue().columns[k * team_.queue().room + place];
  }

  /// Returns whether a pass is due.
  FAIRWARP_HOST_DEVICE bool submit(JobId id) {
    last_arrival_ = id;
    const EasyJob job = cluster_.job(id);
    const bool has_nodes = job.nodes <= free_;
    if (has_nodes && size_ == 0 && order_.is_bounded) {
      free_ -= job.nodes;
      cluster_.start(id, now_);
      return false;
    }
    if (!(order_.favours_age && has_line(job.line)) && team_.has_room(size_ + 1)) {
      put(size_++, id, job);
      narrowest_ = std::min(narrowest_, job.nodes);
    }
    return has_nodes;
  }

  FAIRWARP_HOST_DEVICE bool has_line(JobId line) const {
    bool has = false;
    for (const auto place : team_.share(0, size_)) has |= lines()[place].line == line;
    return team_.any(has);
  }

  FAIRWARP_HOST_DEVICE void put(std::uint32_t place, JobId id, const EasyJob& job) {
    team_.sync();  // All have read the line that this replaces.
    for (const auto only : team_.share(place, place + 1)) {
      lines()[only] = {0, id, job.nodes, job.limit, job.line};
    }
    for (const auto k : team_.share(0, order_.inputs)) input(k, place) = cluster_.input(k, id);
    team_.sync();  // Publishes the line.
    ranked_ = std::min(ranked_, place);
  }

  /// The last line takes its place.
  FAIRWARP_HOST_DEVICE void erase(std::uint32_t place) {
    ranked_ = std::min(ranked_, --size_);
    team_.sync();  // All have read the line that this replaces.
    for (const auto only : team_.share(place, place + 1)) lines()[only] = lines()[size_];
    for (const auto k : team_.share(0, order_.inputs)) input(k, place) = input(k, size_);
    team_.sync();  // Publishes the line.
    std::uint32_t narrowest = kAnyWidth;
    for (const auto other : team_.share(0, size_)) {
      narrowest = std::min(narrowest, lines()[other].nodes);
    }
    narrowest_ = team_.least(narrowest);
  }

  FAIRWARP_HOST_DEVICE void rank() {
    constexpr std::uint32_t kBatch = Team::kBatch;
    const QueueRoom& queue = team_.queue();
    for (const auto first : team_.share(ranked_ / kBatch * kBatch, size_, kBatch)) {
      const auto ranks = run_order<kBatch>(program_, now_, queue.columns + first, queue.room);
      for (std::uint32_t j = 0; j < kBatch; ++j) queue.lines[first + j].rank = ranks[j];
    }
    team_.sync();  // Publishes the ranks.
    if (!order_.is_bounded) {
      JobId failed = kNoJob;
      for (const auto place : team_.share(ranked_, size_)) {
        if (!std::isfinite(lines()[place].rank)) failed = std::min(failed, lines()[place].job);
      }
      failed = JobId{team_.least(index(failed))};
      if (failed != kNoJob) team_.give_up(failed);
    }
    ranked_ = size_;
  }

  FAIRWARP_HOST_DEVICE Choice best_in(const Opening& opening) const {
    Choice best;
    for (const auto place : team_.share(0, size_)) {
      const Line& line = lines()[place];
      if (line.nodes > (line.limit <= opening.time ? opening.free : opening.extra)) continue;
      if (line.rank > best.rank || (line.rank == best.rank && line.job < best.job)) {
        best = {line.rank, line.job, place};
      }
    }
    return team_.best(best);
  }

  /// First any line is a candidate. Once the head does not fit, only those that would not delay it
  /// are. The opening only shrinks, so the best that fits is the next that a walk down the queue
  /// takes.
  FAIRWARP_HOST_DEVICE void pass(bool is_due) {
    Opening opening{kAnyWidth, kAnyWidth, Duration{0}};
    for (;;) {
      const bool may_start = is_due && narrowest_ <= free_;
      // An order that may fail is worked out at every event, so that it fails when the rule's does.
      if (ranked_ < size_ && (!order_.is_bounded || (may_start && size_ > 1))) rank();
      if (!may_start) return;
      const Choice choice = best_in(opening);
      if (choice.job == kNoJob) return;
      const Line line = lines()[choice.place];
      if (line.nodes <= free_) {
        start_first(choice.place, line);
        if (opening.free == kAnyWidth) continue;
        if (line.limit > opening.time) opening.extra -= line.nodes;
      } else if (backfills_) {
        const auto missing = static_cast<std::uint32_t>(line.nodes - free_);
        const Expiry shadow = cluster_.first_to_free(missing);
        opening = {0, shadow.nodes - missing, shadow.time - now_};
      } else {
        return;
      }
      opening.free = static_cast<std::uint32_t>(free_);
      opening.extra = std::min(opening.extra, opening.free);
    }
  }

  FAIRWARP_HOST_DEVICE void start_first(std::uint32_t place, const Line& line) {
    free_ -= line.nodes;
    cluster_.start(line.job, now_);
    const JobId next = order_.favours_age ? cluster_.job(line.job).next_in_line : kNoJob;
    if (next <= last_arrival_) {
      put(place, next, cluster_.job(next));
    } else {
      erase(place);
    }
  }

  Team& team_;
  Cluster& cluster_;
  std::span<const Instruction> program_;
  const OrderTraits& order_;
  bool backfills_;

  Instant now_{};
  std::int64_t free_;
  JobId last_arrival_{};
  /// The lines are at the places below `size_`, and the ranks below `ranked_` are current.
  std::uint32_t size_ = 0;
  std::uint32_t ranked_ = 0;
  /// The fewest nodes that any line needs.
  std::uint32_t narrowest_ = kAnyWidth;
};

}  // namespace fairwarp::easy
