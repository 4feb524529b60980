#include "apps/cli/offload/start_forecast.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "apps/cli/slurm/views.hpp"

namespace fairwarp {

StartForecast forecast_starts(OpenSite open, std::span<const LiveJob> order,
                              const Execution& execution) {
  std::uint32_t priority = std::numeric_limits<std::uint32_t>::max();
  for (const LiveJob& job : order) {
    open.site.jobs[job.position].submission.details.edit().fixed_priority = priority--;
  }
  const Table queue = squeue_table(
      open, {.site = {.execution = execution}, .shows_starts = true, .plans_every_job = true});
  const auto column = [&](std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(queue.columns, name) - queue.columns.begin());
  };

  // Priorities are left out, being made up here, and so are the names that users gave their jobs.
  StartForecast forecast{
      {{"job_id", "partition", "user", "account", "reason", "start", "nodes", "nodelist"}}};
  std::vector<std::size_t> kept;
  kept.reserve(forecast.table.columns.size());
  for (const std::string& name : forecast.table.columns) kept.push_back(column(name));
  const std::size_t start = column("start");
  for (const Table::Row& row : queue.rows) {
    Table::Row& copy = forecast.table.rows.emplace_back();
    for (const std::size_t each : kept) copy.push_back(row[each]);
    if (const auto* const second = std::get_if<std::int64_t>(&row[start])) {
      ++forecast.jobs_with_start;
      forecast.span = std::max(forecast.span, at_second(*second) - open.now);
    }
  }
  return forecast;
}

}  // namespace fairwarp
