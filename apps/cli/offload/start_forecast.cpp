#include "apps/cli/offload/start_forecast.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "apps/cli/slurm/views.hpp"

namespace fairwarp {
namespace {

/// `56_3` for `56_[3-9%2]`.
std::string first_task_of(std::string label) {
  std::erase(label, '[');
  return label.substr(0, label.find_first_of("-,%]"));
}

void add_likely_starts(const OpenSite& open, const std::string& slurm_version,
                       const Execution& execution, StartForecast& forecast) {
  // The counts in the notices of a history would be news in every round.
  Execution quiet = execution;
  quiet.notify = say_nothing;
  forecast::ForecastInputs inputs{.history = {.site = open.site},
                                  .capture = open.site,
                                  .now = open.now,
                                  .scenario = {"slurm", slurm_version}};
  try {
    inputs = inputs_for_capture(open, {}, inputs.scenario, quiet.notify);
  } catch (const InputError& error) {
    execution.notify("there are no likely starts: " + error.message());
  }
  inputs.gives_ranges = inputs.history.jobs.size() > 0;
  forecast.played = make_forecast(std::move(inputs), quiet);
  forecast.rows = forecast_rows(forecast.played, &open, true, quiet);

  absl::flat_hash_map<std::string, forecast::StartRange> ranges;
  for (const ForecastRow& row : forecast.rows) ranges.emplace(row.job_id, row.range);
  Table& table = forecast.table;
  table.columns.insert(table.columns.end(), {"start_p10", "start_p50", "start_p90"});
  for (Table::Row& row : table.rows) {
    const auto [early, likely, late] = ranges[first_task_of(std::get<std::string>(row.front()))];
    row.insert(row.end(), {time_cell(early), time_cell(likely), time_cell(late)});
  }
}

}  // namespace

StartForecast forecast_starts(OpenSite open, std::span<const LiveJob> order,
                              const std::string& slurm_version, const Execution& execution) {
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
  add_likely_starts(open, slurm_version, execution, forecast);
  return forecast;
}

}  // namespace fairwarp
