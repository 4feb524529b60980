#pragma once

#include <optional>
#include <string>

#include "apps/cli/inputs/open_site.hpp"
#include "scheduler/forecast/forecast.hpp"

namespace fairwarp {

/// The inputs of a forecast of a captured queue. The history is that of `reading`, or else the
/// site's own, or none.
forecast::ForecastInputs inputs_for_capture(const OpenSite& open, WorkloadOptions reading,
                                            Scenario scenario, const Notify& notify);

/// What `forecast` would say of a waiting job of a capture, or of its first waiting task.
struct LikelyStart {
  forecast::StartRange range;

  /// `2026-03-04T02:10, in 16.2 h; eight times in ten between ... and ...`
  std::string text(const LocalTime& clock, Instant now) const;
};

/// Absent if the site has no history or the job no start. A job that is not in the queue joins it.
/// A history that cannot be read gets a notice.
std::optional<LikelyStart> likely_start_of(const Submission& job, const OpenSite& open,
                                           const SiteOptions& options);

/// `2026-03-04T02:10`. A forecast has no use for seconds.
std::string minute_text(Instant time, const LocalTime& clock);

/// How good the past forecasts were, or why none was tested.
std::string track_record_text(const forecast::Forecast& forecast);

}  // namespace fairwarp
