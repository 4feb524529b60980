#include "apps/cli/offload/prometheus.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

namespace fairwarp {

std::string prometheus_text(const OffloadFigures& figures) {
  std::string text;
  const auto add = [&](std::string_view name, auto value, std::string_view help) {
    text += fmt::format(
        "# HELP fairwarp_offload_{0} {1}\n# TYPE fairwarp_offload_{0} {2}\nfairwarp_offload_{0} "
        "{3}\n",
        name, help, name.ends_with("_total") ? "counter" : "gauge", value);
  };
  add("up", figures.is_up ? 1 : 0, "Whether the last round succeeded.");
  add("rounds_total", figures.rounds, "Rounds begun.");
  add("failed_rounds_total", figures.failed_rounds, "Rounds that failed.");
  add("updates_sent_total", figures.updates.sent, "Site factors set.");
  add("updates_vanished_total", figures.updates.vanished, "Updates whose job had ended.");
  add("updates_failed_total", figures.updates.failed, "Updates that were refused or not answered.");
  if (!figures.round) return text;

  const RoundFigures& round = *figures.round;
  const Agreement& agreement = round.agreement;
  add("last_success_timestamp_seconds", epoch_seconds(round.captured_at),
      "When the capture was taken that the other gauges describe.");
  add("queued_jobs", round.queued_jobs, "Eligible pending jobs. An array counts once.");
  add("forecast_jobs", round.forecast_jobs, "Pending jobs with a start in the forecast.");
  add("forecast_span_seconds", round.forecast_span.count(), "Time until the last of those starts.");
  add("priorities_compared", agreement.compared, "Priorities set beside the controller's.");
  add("priorities_differing", agreement.compared - agreement.equal, "Those that differ.");
  add("priority_largest_difference", std::abs(agreement.largest_difference),
      "By how much at most.");
  add("updates_needed", round.updates_needed, "Updates that the policy's order called for.");
  add("steered_jobs", round.steered_jobs, "Jobs whose site factor is fairwarp's.");
  add("capture_seconds", round.capture_seconds, "Time spent asking Slurm.");
  add("compute_seconds", round.compute_seconds, "Time spent reading, ordering and forecasting.");
  add("update_seconds", round.update_seconds, "Time spent sending updates.");
  return text;
}

}  // namespace fairwarp
