#include "scheduler/forecast/forecast.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "host/workload/load_workload.hpp"
#include "scheduler/forecast/pace.hpp"
#include "scheduler/forecast/precedents.hpp"
#include "scheduler/simulation/counted_jobs.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/starting_state.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/simulated/recorded_rules.hpp"

namespace fairwarp::forecast {
namespace {

/// In the unit of Play::work.
constexpr std::uint64_t kWorkOnThePresent = 100'000'000;
constexpr std::uint64_t kWorkWithoutHaste = kWorkOnThePresent / 10;
constexpr std::uint32_t kLeastPlays = 4;
constexpr std::uint32_t kMostPlays = 32;
constexpr std::uint32_t kPlaysForOneOfThePast = 8;
constexpr auto kHoursOfRooms = std::to_array({0, 1, 4, 12, 24, 48});

void fit_history(Workload& history, const Scenario& scenario, const Notify& notify) {
  if (history.jobs.size() == 0) return;
  if (scenario.policy == "slurm") {
    if (history.record) {
      slurm::admit_recorded_jobs(history, scenario.version, notify);
      slurm::date_reservations(history, notify);
    }
    slurm::override_site(history.site, scenario.settings, notify);
  }
  const PolicyKind& kind = policy_kind(scenario.policy);
  if (kind.only_counts_nodes) keep_counted_jobs(history, kind.names_nodes, notify);
}

/// `site` is as the history was loaded. Fitting that to the policy may have added requests since.
Workload captured_queue(Site site, const Past& past, Instant now, const Notify& notify) {
  Workload queue{.site = std::move(site)};
  queue.site.requests = past.workload().site.requests;
  queue.site.captured_at = now;
  take_captured_queue(queue);
  const PolicyKind& kind = policy_kind(past.scenario().policy);
  const auto is_free = [&](DetailsId id) {
    return queue.jobs.all_details[id]->hold == Hold::kNone;
  };
  if (kind.only_counts_nodes && std::ranges::any_of(queue.jobs.details, is_free)) {
    keep_counted_jobs(queue, kind.names_nodes, notify);
  } else if (kind.only_counts_nodes) {
    queue.jobs = {};
  }
  return queue;
}

std::vector<Instant> times_of_rooms(Instant now) {
  std::vector<Instant> times;
  times.reserve(kHoursOfRooms.size());
  for (const int hours : kHoursOfRooms)
    times.push_back(now + std::max<Duration>(std::chrono::hours{hours}, Play::kAtOnce));
  return times;
}

JobForecast& forecast_of(JobId job, Forecast& forecast) {
  return *std::ranges::lower_bound(forecast.jobs, job, {}, &JobForecast::job);
}

/// Replaces the forecast's rooms, and its starts by limits.
Play play_by_limits(Player player, std::span<const JobId> awaited, const Scenario& scenario,
                    Forecast& forecast) {
  forecast.rooms.clear();
  const std::vector<Instant> times = times_of_rooms(player.now());
  const auto look = [&](const Workload& workload, const EventLoop& loop, Instant at) {
    add_room(workload, &loop, scenario, at, forecast.rooms);
  };
  Play play = player.by_limits(awaited, {times, look});
  for (std::size_t i = 0; i < awaited.size(); ++i) {
    forecast_of(awaited[i], forecast).by_limits = play.starts[i];
    forecast_of(awaited[i], forecast).obstacle = play.obstacles[i];
  }
  return play;
}

std::vector<Play> drawn_plays(const Past& past, const Workload& queue,
                              std::span<const JobId> awaited, std::uint64_t work_by_limits,
                              const Execution& execution, Workers& workers) {
  // Arrivals make a play about twice as long.
  const auto count = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
      kWorkOnThePresent / (2 * work_by_limits + 1), kLeastPlays, kMostPlays));
  std::vector<Play> plays(count);
  const std::size_t players = std::min<std::size_t>(workers.threads(), count);
  workers.run(players, [&](std::size_t first) {
    Player player(past, queue, execution);
    player.draw(count, 1);
    for (std::size_t play = first; play < count; play += players) {
      plays[play] = player.as_drawn(static_cast<std::uint32_t>(play), awaited);
    }
  });
  return plays;
}

/// Many short simulations are work for the CPU's cores.
Execution one_of_many(const Execution& execution) {
  return {.backend = execution.backend == Backend::kReference ? execution.backend : Backend::kCpu,
          .threads = 1,
          .verify = execution.verify};
}

/// Gives each waiting job its entry, and returns those that are not held.
std::vector<JobId> list_waiting_jobs(Forecast& forecast) {
  const JobTable& jobs = forecast.queue.jobs;
  std::vector<JobId> awaited;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    if (forecast.queue.is_running_at_start(JobId{i})) continue;
    const Hold hold = jobs.details_of(JobId{i}).hold;
    forecast.jobs.push_back({.job = JobId{i},
                             .obstacle = hold == Hold::kNone     ? ""
                                         : hold == Hold::kByUser ? "JobHeldUser"
                                                                 : "JobHeldAdmin"});
    if (hold == Hold::kNone) awaited.push_back(JobId{i});
  }
  return awaited;
}

/// It finds the precedents, unless they are given.
void add_ranges(const Past& past, std::vector<JobId> awaited, Play by_limits,
                std::optional<std::vector<Precedent>> found, const Execution& each,
                Workers& workers, Forecast& forecast) {
  leave_out_stuck(awaited, by_limits);
  if (awaited.empty()) return;
  const std::vector<Play> plays =
      drawn_plays(past, forecast.queue, awaited, by_limits.work, each, workers);
  const std::vector<Prospect> prospects =
      prospects_of(past, Player(past, forecast.queue, each), awaited, plays);
  const std::uint32_t past_plays =
      std::max(static_cast<std::uint32_t>(plays.size()) / kPlaysForOneOfThePast, 1U);
  const std::vector<Precedent> precedents =
      found ? std::move(*found) : find_precedents(past, past_plays, each, workers);
  forecast.track_record = track_record_of(precedents);
  workers.run(awaited.size(), [&](std::size_t i) {
    forecast_of(awaited[i], forecast).range =
        widened(corrected_range(prospects[i], precedents), prospects[i].from,
                forecast.track_record.widening);
  });
  forecast.plays = static_cast<std::uint32_t>(plays.size());
}

}  // namespace

Forecast make_forecast(ForecastInputs inputs, const Execution& execution) {
  Scenario& scenario = inputs.scenario;
  const Instant now = inputs.now;
  std::optional<Site> site;
  if (inputs.capture)
    restore_capture(site.emplace(inputs.history.site), std::move(*inputs.capture));
  fit_history(inputs.history, scenario, site ? say_nothing : execution.notify);
  const Past past(std::move(inputs.history), scenario, now);

  std::vector<JobId> rows;
  Forecast forecast{.queue = site ? captured_queue(std::move(*site), past, now, execution.notify)
                                  : past.queue_at(now, rows),
                    .past_jobs = past.arrivals().size()};
  if (!site) forecast.queue.skipped = past.workload().skipped;
  if (forecast.queue.jobs.size() == 0) {
    for (const Instant at : times_of_rooms(now))
      add_room(forecast.queue, nullptr, scenario, at, forecast.rooms);
    return forecast;
  }

  std::vector<JobId> awaited = list_waiting_jobs(forecast);
  const std::uint64_t most_work = scenario.policy == "slurm" ? kWorkWithoutHaste : Player::kAnyWork;
  Play by_limits = play_by_limits(Player(past, forecast.queue, execution, most_work), awaited,
                                  scenario, forecast);
  const Execution each = one_of_many(execution);
  Workers workers(execution.threads);
  std::optional<std::vector<Precedent>> precedents;
  if (by_limits.work > most_work) {
    std::ranges::move(hastening_settings(forecast.queue.site, scenario, awaited.size()),
                      std::back_inserter(scenario.settings));
    // So costly a queue leaves one play for each past moment, and those need not wait for this one.
    workers.run(inputs.gives_ranges ? 2 : 1, [&](std::size_t task) {
      if (task == 0) {
        by_limits = play_by_limits(Player(past, forecast.queue, each), awaited, scenario, forecast);
      } else {
        precedents = find_precedents(past, 1, each, workers);
      }
    });
  }
  if (inputs.gives_ranges) {
    add_ranges(past, std::move(awaited), std::move(by_limits), std::move(precedents), each, workers,
               forecast);
  }
  return forecast;
}

}  // namespace fairwarp::forecast
