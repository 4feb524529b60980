#include "apps/cli/inputs/open_forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "apps/cli/output/units.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp {

forecast::ForecastInputs inputs_for_capture(const OpenSite& open, WorkloadOptions reading,
                                            Scenario scenario, const Notify& notify) {
  reading.tells_of_open_jobs = false;
  const bool has_history = !reading.files.empty() || !open.files.histories().empty();
  return {.history = has_history ? open_history(reading, open.files, open.site, notify)
                                 : Workload{.site = open.site},
          .capture = open.site,
          .now = open.now,
          .scenario = std::move(scenario)};
}

std::string minute_text(Instant time, const LocalTime& clock) {
  const std::string text = clock.format(time);
  return text.substr(0, text.rfind(':'));
}

std::string LikelyStart::text(const LocalTime& clock, Instant now) const {
  return fmt::format("{}, in {}; eight times in ten between {} and {}",
                     minute_text(range.likely, clock), readable_time(range.likely - now),
                     minute_text(range.early, clock), minute_text(range.late, clock));
}

std::optional<LikelyStart> likely_start_of(const Submission& job, const OpenSite& open,
                                           const SiteOptions& options) try {
  if (open.live || open.files.histories().empty()) return std::nullopt;
  constexpr std::size_t kMostWaiting = 2'000;
  std::size_t waiting = 0;
  for (const CapturedJob& each : open.site.jobs)
    waiting += each.state == JobState::kPending
                   ? std::max<std::size_t>(each.submission.tasks.size(), 1)
                   : 0;
  if (waiting > kMostWaiting) {
    options.execution.notify(
        fmt::format("more than {} jobs wait, so the likely start is left to `fairwarp forecast`",
                    kMostWaiting));
    return std::nullopt;
  }
  // The view has given its own notices, and `forecast` gives those of the history.
  Execution quiet = options.execution;
  quiet.notify = say_nothing;
  forecast::ForecastInputs inputs = inputs_for_capture(
      open, {}, {.policy = "slurm", .version = options.slurm_version, .settings = options.settings},
      quiet.notify);
  std::vector<CapturedJob>& queue = known_value(inputs.capture).jobs;
  if (std::ranges::none_of(
          queue, [&](const CapturedJob& each) { return each.submission.number == job.number; })) {
    queue.push_back({.submission = job, .raw_number = job.number, .record = queue.size()});
  }
  const forecast::Forecast forecast = make_forecast(std::move(inputs), quiet);
  const JobTable& jobs = forecast.queue.jobs;
  const auto found = std::ranges::find_if(forecast.jobs, [&](const forecast::JobForecast& each) {
    return jobs.number[each.job] == job.number &&
           jobs.task[each.job] == (job.tasks.empty() ? kNoTask : job.tasks.front());
  });
  if (found == forecast.jobs.end() || found->range.likely == kNever || forecast.past_jobs == 0)
    return std::nullopt;
  return LikelyStart{found->range};
} catch (const InputError& error) {
  options.execution.notify("there is no likely start: " + error.message());
  return std::nullopt;
}

std::string track_record_text(const forecast::Forecast& forecast) {
  const forecast::TrackRecord& record = forecast.track_record;
  if (forecast.past_jobs == 0) {
    return "There is no history, so any run time up to a job's limit is taken to be as likely as "
           "another, no new job arrives, and the ranges are untested.";
  }
  if (record.forecasts == 0) return "The history has no waits to test the ranges on.";
  return fmt::format(
      "In {} from past moments, the range held {:.0f}% of the starts{}. The likely start was off "
      "by a median of {} and a mean of {}; the start by limits by {} and {}.",
      counted(record.forecasts, "forecast"), 100 * record.in_range,
      record.widening > 1 ? ", so these ranges are made wider" : "",
      readable_time(record.median_error), readable_time(record.mean_error),
      readable_time(record.median_error_by_limits), readable_time(record.mean_error_by_limits));
}

}  // namespace fairwarp
