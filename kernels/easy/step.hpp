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

inline constexpr std::uint32_t kAnyWidth = std::numeric_limits<std::uint32_t>::max();
inline constexpr std::uint32_t kNoPlace = std::numeric_limits<std::uint32_t>::max();

/// All that a Step knows between two calls, besides the lines.
struct StepState {
  Instant now{};
  std::int64_t free = 0;
  JobId last_arrival{};
  /// The lines are at the places below `size`, and the ranks below `ranked` are current.
  std::uint32_t size = 0;
  std::uint32_t ranked = 0;
  /// The fewest nodes that any line needs.
  std::uint32_t narrowest = kAnyWidth;
  /// With Head::kChosen, the place of the head, and whether a pass has stopped for want of one.
  std::uint32_t head = kNoPlace;
  bool awaits_choice = false;
};

/// Whether the order picks the head of the queue, or the caller. A caller's queue has no inputs and
/// a line for each job, and is kept by age.
enum class Head : std::uint8_t { kByOrder, kChosen };

/// A `Team` is one core or the lanes of a warp, which all follow the same path:
///
/// | share(first, last, step) | This lane's part of first, first + step, ... below last         |
/// | any, least, best         | Pool a bool, a number or a Choice, for every lane               |
/// | sync()                   | Orders the lanes' accesses to memory                            |
/// | kLanes                   | How many there are                                              |
/// | kBatch                   | How many neighbours a lane ranks at once                        |
/// | queue(), has_room(lines) | The queue's memory; whether it holds, or now holds, that many   |
/// | give_up(job)             | The job's value is not finite                                   |
/// | has_given_up()           | After that, or without room. The run is then void               |
///
/// A `Cluster` has the jobs, the running ones and the events of the second:
///
/// | job(id), input(k, id)           | An EasyJob, and an input of the order                     |
/// | rank_users(now), fairshare(id)  | As in TreeMeter, if it has kHasFairshare                  |
/// | start(id, now)                  | The job runs from now on                                  |
/// | first_to_free(nodes)            | As in Expiries                                            |
/// | release_expired(now)            | Returns the nodes of the jobs that reach their limit      |
/// | has_arrival(now), take_arrival  | The jobs that arrive, by id                               |
/// | has_end(now), take_end(now)     | The jobs that end, each with the nodes that it still held |
template <class Team, class Cluster, Head kHead = Head::kByOrder>
class Step {
 public:
  FAIRWARP_HOST_DEVICE Step(Team& team, Cluster& cluster, std::span<const Instruction> program,
                            const OrderTraits& order, bool backfills, const StepState& state)
      : team_(team),
        cluster_(cluster),
        program_(program),
        order_(order),
        backfills_(backfills),
        at_(state) {}

  FAIRWARP_HOST_DEVICE const StepState& state() const { return at_; }

  /// An outage may take nodes that jobs still hold, and then none is free for a while.
  FAIRWARP_HOST_DEVICE void add_free(std::int64_t nodes) { at_.free += nodes; }

  /// Takes the events of a second. `has_outage_ended` asks for one more pass after them.
  FAIRWARP_HOST_DEVICE void run_second(Instant now, bool has_outage_ended = false) {
    if (order_.depends_on_time && now != at_.now) at_.ranked = 0;
    at_.now = now;
    at_.free += cluster_.release_expired(now);
    take_events(has_outage_ended);
  }

  /// Gives the pass that awaits it the place of a head, and takes the rest of the second's events.
  FAIRWARP_HOST_DEVICE void choose(std::uint32_t place) {
    at_.head = place;
    at_.awaits_choice = false;
    pass(true);
    take_events(false);
  }

 private:
  /// A job fits if it is no wider than `extra`, or no wider than `free` and no longer than `time`.
  struct Opening {
    std::uint32_t free;
    std::uint32_t extra;
    Duration time;
  };

  static constexpr bool kIsSteered = kHead == Head::kChosen;

  FAIRWARP_HOST_DEVICE void take_events(bool has_outage_ended) {
    const Instant now = at_.now;
    // All events share one call of pass(), which keeps the kernel's code small.
    while (!(kIsSteered && at_.awaits_choice)) {
      bool calls_for_pass = true;
      if (cluster_.has_arrival(now)) {
        calls_for_pass = submit(cluster_.take_arrival());
      } else if (cluster_.has_end(now)) {
        at_.free += cluster_.take_end(now);
      } else if (has_outage_ended) {
        has_outage_ended = false;
      } else {
        return;
      }
      pass(calls_for_pass);
    }
  }

  FAIRWARP_HOST_DEVICE Line* lines() const { return team_.queue().lines; }
  FAIRWARP_HOST_DEVICE double& input(std::uint32_t k, std::uint32_t place) const {
    return team_.queue().columns[k * team_.queue().room + place];
  }

  /// Returns whether a pass is due.
  FAIRWARP_HOST_DEVICE bool submit(JobId id) {
    at_.last_arrival = id;
    const EasyJob job = cluster_.job(id);
    const bool has_nodes = job.nodes <= at_.free;
    if (has_nodes && at_.size == 0 && order_.is_bounded) {
      at_.free -= job.nodes;
      cluster_.start(id, at_.now);
      return false;
    }
    if (!(order_.favours_age && has_line(job.line)) && team_.has_room(at_.size + 1)) {
      put(at_.size++, id, job);
      at_.narrowest = std::min(at_.narrowest, job.nodes);
    }
    return has_nodes;
  }

  FAIRWARP_HOST_DEVICE bool has_line(JobId line) const {
    bool has = false;
    for (const auto place : team_.share(0, at_.size)) has |= lines()[place].line == line;
    return team_.any(has);
  }

  FAIRWARP_HOST_DEVICE void put(std::uint32_t place, JobId id, const EasyJob& job) {
    team_.sync();  // All have read the line that this replaces.
    for (const auto only : team_.share(place, place + 1)) {
      lines()[only] = {0, id, job.nodes, job.limit, job.line};
    }
    for (const auto k : team_.share(0, order_.inputs)) input(k, place) = cluster_.input(k, id);
    team_.sync();  // Publishes the line.
    at_.ranked = std::min(at_.ranked, place);
  }

  FAIRWARP_HOST_DEVICE void move_last_to(std::uint32_t place) {
    team_.sync();  // All have read the line that this replaces.
    for (const auto only : team_.share(place, place + 1)) lines()[only] = lines()[at_.size];
    for (const auto k : team_.share(0, order_.inputs)) input(k, place) = input(k, at_.size);
    team_.sync();  // Publishes the line.
  }

  FAIRWARP_HOST_DEVICE void move_up_to(std::uint32_t gap) {
    if (at_.head != kNoPlace && gap <= at_.head)
      at_.head = gap == at_.head ? kNoPlace : at_.head - 1;
    for (std::uint32_t first = gap; first < at_.size; first += Team::kLanes) {
      const auto own = team_.share(first, std::min(first + Team::kLanes, at_.size));
      Line next{};
      for (const auto place : own) next = lines()[place + 1];
      team_.sync();  // All have read the lines that are about to be replaced.
      for (const auto place : own) lines()[place] = next;
    }
    team_.sync();  // Publishes the lines.
  }

  FAIRWARP_HOST_DEVICE void erase(std::uint32_t place) {
    at_.ranked = std::min(at_.ranked, --at_.size);
    if constexpr (kIsSteered) {
      move_up_to(place);
    } else {
      move_last_to(place);
    }
    std::uint32_t narrowest = kAnyWidth;
    for (const auto other : team_.share(0, at_.size)) {
      narrowest = std::min(narrowest, lines()[other].nodes);
    }
    at_.narrowest = team_.least(narrowest);
  }

  FAIRWARP_HOST_DEVICE void read_fairshare() {
    cluster_.rank_users(at_.now);
    for (const auto place : team_.share(at_.ranked, at_.size)) {
      input(kFairshareColumn, place) = cluster_.fairshare(lines()[place].job);
    }
    team_.sync();  // Publishes the factors.
  }

  FAIRWARP_HOST_DEVICE void rank() {
    constexpr std::uint32_t kBatch = Team::kBatch;
    const QueueRoom& queue = team_.queue();
    team_.sync();  // All have read the ranks that are about to be replaced.
    if constexpr (Cluster::kHasFairshare) {
      if (order_.has_fairshare) read_fairshare();
    }
    for (const auto first : team_.share(at_.ranked / kBatch * kBatch, at_.size, kBatch)) {
      const auto ranks = run_order<kBatch>(program_, at_.now, queue.columns + first, queue.room);
      for (std::uint32_t j = 0; j < kBatch; ++j) queue.lines[first + j].rank = ranks[j];
    }
    team_.sync();  // Publishes the ranks.
    if (!order_.is_bounded) {
      JobId failed = kNoJob;
      for (const auto place : team_.share(at_.ranked, at_.size)) {
        if (!std::isfinite(lines()[place].rank)) failed = std::min(failed, lines()[place].job);
      }
      failed = JobId{team_.least(index(failed))};
      if (failed != kNoJob) team_.give_up(failed);
    }
    at_.ranked = at_.size;
  }

  FAIRWARP_HOST_DEVICE Choice best_in(const Opening& opening) const {
    Choice best;
    for (const auto place : team_.share(0, at_.size)) {
      const Line& line = lines()[place];
      if (line.nodes > (line.limit <= opening.time ? opening.free : opening.extra)) continue;
      if (line.rank > best.rank || (line.rank == best.rank && line.job < best.job)) {
        best = {line.rank, line.job, place};
      }
    }
    return team_.best(best);
  }

  /// An order that may fail is worked out at every event, so that it fails when the rule's does.
  FAIRWARP_HOST_DEVICE bool needs_ranks(bool may_start) const {
    return !kIsSteered && at_.ranked < at_.size &&
           (!order_.is_bounded || (may_start && at_.size > 1));
  }

  /// First any line is a candidate. Once the head does not fit, only those that would not delay it
  /// are. The opening only shrinks, so the best that fits is the next that a walk down the queue
  /// takes.
  FAIRWARP_HOST_DEVICE void pass(bool is_due) {
    Opening opening{kAnyWidth, kAnyWidth, Duration{0}};
    for (;;) {
      const bool may_start = is_due && at_.narrowest <= at_.free;
      if (needs_ranks(may_start)) rank();
      if (!may_start) return;
      const bool is_callers = kIsSteered && opening.free == kAnyWidth && at_.size > 1;
      if (is_callers && at_.head == kNoPlace) {
        at_.awaits_choice = true;
        return;
      }
      const Choice choice =
          is_callers ? Choice{0, lines()[at_.head].job, at_.head} : best_in(opening);
      if (choice.job == kNoJob) return;
      const Line line = lines()[choice.place];
      if (line.nodes <= at_.free) {
        start_first(choice.place, line);
        if (opening.free == kAnyWidth) continue;
        if (line.limit > opening.time) opening.extra -= line.nodes;
      } else if (backfills_) {
        const auto missing = static_cast<std::uint32_t>(line.nodes - at_.free);
        const Expiry shadow = cluster_.first_to_free(missing);
        opening = {0, shadow.nodes - missing, shadow.time - at_.now};
      } else {
        return;
      }
      opening.free = static_cast<std::uint32_t>(at_.free);
      opening.extra = std::min(opening.extra, opening.free);
    }
  }

  FAIRWARP_HOST_DEVICE void start_first(std::uint32_t place, const Line& line) {
    at_.free -= line.nodes;
    cluster_.start(line.job, at_.now);
    const JobId next = order_.favours_age ? cluster_.job(line.job).next_in_line : kNoJob;
    if (next <= at_.last_arrival) {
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

  StepState at_;
};

}  // namespace fairwarp::easy
