#pragma once

#include <cstddef>
#include <span>

#include "apps/cli/forecast/rows.hpp"
#include "apps/cli/offload/live_queue.hpp"

namespace fairwarp {

struct StartForecast {
  /// A row for each pending job, by start.
  Table table;
  std::size_t jobs_with_start = 0;
  /// Until the last of them.
  Duration span{0};
  /// For the users' page. They have ranges if the capture has a history.
  forecast::Forecast played;
  std::vector<ForecastRow> rows;
};

/// Plans the whole queue under the controller's settings. A steered queue has its `order` given:
/// all of it counts, since each job is in its place by the time that it reaches the head.
StartForecast forecast_starts(OpenSite open, std::span<const LiveJob> order,
                              const std::string& slurm_version, const Execution& execution);

}  // namespace fairwarp
