#include "scheduler/forecast/plays.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/core/known_value.hpp"
#include "scheduler/forecast/arrivals.hpp"
#include "scheduler/forecast/pace.hpp"
#include "scheduler/simulation/policies.hpp"

namespace fairwarp::forecast {
namespace {

/// A job that has not started by then is taken never to.
constexpr Duration kHorizon = std::chrono::days{400};
constexpr std::size_t kLeastArrivals = 2'000;
constexpr std::uint32_t kNotAwaited = 0xffffffff;

/// The jobs whose starts a play is to find.
struct Awaited {
  Awaited(std::span<const JobId> jobs, std::size_t rows)
      : play{std::vector(jobs.size(), kNever), std::vector<std::string>(jobs.size())},
        places(rows, kNotAwaited),
        left(jobs.size()) {
    for (std::uint32_t i = 0; i < jobs.size(); ++i) places[jobs[i]] = i;
  }

  /// An arrival takes the row of any job that becomes eligible after it.
  void make_room_for(JobId arrival) { places.insert(places.begin() + index(arrival), kNotAwaited); }

  void settle(JobId job, Instant start, const std::string& obstacle = {}) {
    const std::uint32_t place = std::exchange(places[job], kNotAwaited);
    if (place == kNotAwaited) return;
    play.starts[place] = start;
    play.obstacles[place] = obstacle;
    --left;
  }
  void settle_never_run(std::span<const Run> ended) {
    for (const Run& run : ended) {
      if (!run.has_run()) settle(run.job, kNever, run.reason);
    }
  }
  void settle_all(Instant start) {
    for (std::uint32_t i = 0; i < places.size(); ++i) settle(JobId{i}, start);
  }

  Play play;
  Column<JobId, std::uint32_t> places;
  std::size_t left;
};

}  // namespace

void leave_out_stuck(std::vector<JobId>& awaited, Play& play) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < awaited.size(); ++i) {
    if (play.starts[i] != kNever) awaited[kept++] = awaited[i];
  }
  awaited.resize(kept);
  std::erase(play.starts, kNever);
  play.obstacles.assign(kept, {});
}

Player::Player(const Past& past, Workload queue, Execution execution, std::uint64_t most_work)
    : past_(past),
      queue_(std::move(queue)),
      jobs_(queue_.jobs),
      now_(known_value(queue_.warm_start)),
      execution_(std::move(execution)),
      most_work_(most_work) {}

Play Player::by_limits(std::span<const JobId> awaited, const Watch& watch) {
  queue_.jobs = jobs_;
  return run(awaited, std::nullopt, watch);
}

void Player::draw(std::uint32_t plays, std::uint64_t seed) {
  seed_ = seed;
  plays_ = plays;
  run_times_.resize(jobs_.size() * plays);
  Random random(seed);
  for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
    const JobId job{i};
    const Duration elapsed = runs(job) ? now_ - jobs_.recorded_start[job] : Duration{0};
    const std::span<Duration> own = std::span(run_times_).subspan(std::size_t{i} * plays, plays);
    past_.draw_run_times(past_.person(jobs_.assoc[job]), jobs_.time_limit[job] + elapsed,
                         jobs_.procs[job], elapsed, now_, random, own);
    for (Duration& run_time : own) run_time -= elapsed;
  }
}

Play Player::as_drawn(std::uint32_t play, std::span<const JobId> awaited) {
  queue_.jobs = jobs_;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    queue_.jobs.run_time[id_at<JobId>(i)] = run_times_[i * plays_ + play];
  }
  return run(awaited, play, {});
}

Play Player::run(std::span<const JobId> awaited, std::optional<std::uint32_t> play,
                 const Watch& watch) {
  const Scenario& scenario = past_.scenario();
  const std::unique_ptr<Policy> policy = make_policy(
      scenario.policy, {queue_, execution_, scenario.settings, scenario.version, scenario.order});
  // Every play would say the same.
  execution_.notify = say_nothing;
  EventLoop loop(queue_, *policy);
  FutureArrivals arrivals(past_, queue_, play.value_or(0),
                          play ? std::max(kLeastArrivals, jobs_.size()) : 0);
  Random random(seed_ + play.value_or(0));

  Awaited jobs(awaited, jobs_.size());
  WorkCount work(queue_, scenario, *policy);
  for (std::span<const Instant> times = watch.times; jobs.left > 0 || !times.empty();) {
    while (arrivals.next() != kNever && arrivals.next() <= loop.next_second()) {
      jobs.make_room_for(arrivals.add_to(loop, random));
    }
    const Instant next = loop.done() ? kNever : loop.next_second();
    for (; !times.empty() && times.front() < next; times = times.subspan(1))
      watch.look(queue_, loop, times.front());
    if (next > now_ + kHorizon) break;
    if (work.total() > most_work_) {
      jobs.settle_all(next + (next - now_));
      break;
    }
    jobs.settle_never_run(loop.step());
    loop.for_each_started([&](JobId job) {
      jobs.play.started_at_once +=
          next <= now_ + Play::kAtOnce && !queue_.is_running_at_start(job) ? 1 : 0;
      jobs.settle(job, next);
    });
    work.add_step(next, loop.waiting(), loop.running());
  }
  jobs.play.work = work.total();
  return std::move(jobs.play);
}

}  // namespace fairwarp::forecast
