#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/forecast/correction.hpp"
#include "scheduler/forecast/room.hpp"

namespace fairwarp::forecast {

struct ForecastInputs {
  /// It may have no jobs. It was loaded on `capture`, if there is one.
  Workload history;
  /// A site whose own queue is forecast. Without it, the history's queue at `now` is.
  std::optional<Site> capture;
  Instant now;
  /// How the site schedules: its policy, version, settings and order.
  Scenario scenario;
  /// If not, there are only starts by limits.
  bool gives_ranges = true;
};

struct JobForecast {
  JobId job;
  StartRange range;
  /// If every job runs to its limit and no other arrives, or kNever.
  Instant by_limits = kNever;
  /// Why the policy would never start it, or empty.
  std::string obstacle;
};

struct Forecast {
  /// The jobs that run and wait, as the policy sees them, and the records that it cannot take.
  Workload queue;
  /// One for each waiting job, by its row.
  std::vector<JobForecast> jobs;
  /// At a few times over the next two days, if every job runs to its limit and no other arrives.
  std::vector<Room> rooms;
  /// The history's jobs, up to the moment.
  std::size_t past_jobs = 0;
  std::uint32_t plays = 0;
  TrackRecord track_record;
};

/// The same inputs give the same forecast, on every back end and number of threads. Throws
/// InputError if the scenario is wrong, or if PrivateData has hidden jobs.
Forecast make_forecast(ForecastInputs inputs, const Execution& execution);

}  // namespace fairwarp::forecast
