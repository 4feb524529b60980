#pragma once

// A *play* is one simulation of a queue from its moment on.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/backend.hpp"
#include "scheduler/forecast/past.hpp"
#include "scheduler/simulation/event_loop.hpp"

namespace fairwarp::forecast {

struct Play {
  /// The first passes may come so long after the moment.
  static constexpr Duration kAtOnce = std::chrono::minutes{1};

  /// Of each job that is awaited, or kNever.
  std::vector<Instant> starts;
  /// Why the policy would never start one, or empty.
  std::vector<std::string> obstacles;
  /// The waiting jobs that it starts at once, awaited or not.
  std::uint32_t started_at_once = 0;
  /// See WorkCount.
  std::uint64_t work = 0;
};

/// Takes the jobs that it never started out of the play and out of those that it awaited. A play
/// that awaited them would go on for as long as jobs arrive.
void leave_out_stuck(std::vector<JobId>& awaited, Play& play);

/// Plays one queue, as often as it is asked to. One thread uses it at a time.
class Player {
 public:
  static constexpr std::uint64_t kAnyWork = std::numeric_limits<std::uint64_t>::max();

  /// Is shown the loop as it stands at each of some times.
  struct Watch {
    std::span<const Instant> times;
    std::function<void(const Workload&, const EventLoop&, Instant)> look;
  };

  /// The queue is a warm start that has jobs. The past outlives the player. A play stops after
  /// `most_work`, and takes the jobs that still wait to wait as long again.
  Player(const Past& past, Workload queue, Execution execution, std::uint64_t most_work = kAnyWork);

  /// Every job runs to its limit, and no other arrives.
  Play by_limits(std::span<const JobId> awaited, const Watch& watch = {});

  /// Draws the run times of so many plays. A seed gives the same ones to every player of a queue.
  void draw(std::uint32_t plays, std::uint64_t seed);
  /// One of those plays, in which new jobs arrive too.
  Play as_drawn(std::uint32_t play, std::span<const JobId> awaited);

  /// As it was given.
  const JobTable& jobs() const { return jobs_; }
  const Site& site() const { return queue_.site; }
  Instant now() const { return now_; }
  bool runs(JobId job) const { return jobs_.recorded_start[job] < now_; }

 private:
  Play run(std::span<const JobId> awaited, std::optional<std::uint32_t> play, const Watch& watch);

  const Past& past_;
  /// Each play changes its jobs.
  Workload queue_;
  JobTable jobs_;
  Instant now_;
  Execution execution_;
  std::uint64_t most_work_;
  std::uint64_t seed_ = 0;
  std::uint32_t plays_ = 0;
  /// What is left of each job's run in each play, job by job.
  std::vector<Duration> run_times_;
};

}  // namespace fairwarp::forecast
