#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_forecast.hpp"

namespace fairwarp {

/// A waiting job, or one task of an array.
struct ForecastRow {
  std::string job_id;
  std::string user;
  std::string account;
  /// With commas between, if it has several.
  std::string partition;
  /// The scheduler's word for why it waits.
  std::string reason;
  /// That in plain words, with no more than the site's PrivateData shows an ordinary user.
  std::string explanation;
  forecast::StartRange range;
  Instant by_limits = kNever;
};

/// By likely start. With the `capture` that was forecast, every job that waits there has a row, and
/// under `slurm` the controller's Reason. Without one it is null.
std::vector<ForecastRow> forecast_rows(const forecast::Forecast& forecast, const OpenSite* capture,
                                       bool is_slurm, const Execution& execution);

/// For programs.
Table forecast_table(std::span<const ForecastRow> rows);

}  // namespace fairwarp
