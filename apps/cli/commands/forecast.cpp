#include "apps/cli/commands/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "apps/cli/forecast/users_page.hpp"
#include "apps/cli/output/topics.hpp"
#include "apps/cli/output/units.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/formats/slurm/values.hpp"

namespace fairwarp {
namespace {

/// Absent if the queue is to come from the history.
std::optional<OpenSite> open_capture(const ForecastOptions& options, const Scenario& scenario) {
  const WorkloadOptions& workload = options.workload;
  if (workload.site ? !find_site_files(*workload.site).jobs : !workload.files.empty())
    return std::nullopt;
  OpenSite open = open_site(
      {.site = workload.site,
       .now = options.now,
       .slurm_version = scenario.version,
       .settings = scenario.policy == "slurm" ? scenario.settings : std::vector<Setting>(),
       .execution = options.execution},
      kWholeSite);
  const bool has_history = !workload.files.empty() || !open.files.histories().empty();
  if (!has_history || open.now >= open.site.captured_at.value_or(open.now)) return open;
  options.execution.notify("--now is before the capture, so the queue is taken from the history");
  return std::nullopt;
}

forecast::ForecastInputs inputs_for_history(const ForecastOptions& options,
                                            std::span<const ScenarioLine> lines) {
  const Notify& notify = options.execution.notify;
  WorkloadOptions reading = options.workload;
  reading.tells_of_open_jobs = false;
  Workload history = open_workload(reading, notify);
  if (std::ranges::min(history.jobs.recorded_start) == kNever) {
    throw InputError(
        "the history records no starts, so what runs and waits is not known; give one with Start, "
        "or a captured site");
  }
  const LocalTime clock(history.site.time_zone);
  const Instant now = options.now.empty() ? forecast::end_of_history(history)
                                          : read_moment("--now", options.now, clock);
  if (now < history.jobs.submit.front()) {
    throw InputError(fmt::format("--now {}: the history only begins at {}", options.now,
                                 clock.format(history.jobs.submit.front())));
  }
  if (const Instant end = forecast::end_of_history(history); now > end + std::chrono::days{1})
    notify(fmt::format("--now is more than a day after the history's end, {}", clock.format(end)));
  if (options.now.empty())
    notify(fmt::format("the queue is that of the history's end, {}; --now gives another moment",
                       clock.format(now)));
  Scenario scenario = make_scenario(lines, clock, history.site.scheduler);
  return {.history = std::move(history), .now = now, .scenario = std::move(scenario)};
}

bool passes(const JobFilter& filter, const ForecastRow& row) {
  const auto lists = [](const std::vector<std::string>& names, const auto& is_meant) {
    return names.empty() || std::ranges::any_of(names, is_meant);
  };
  const auto among = [](std::string_view own) {
    return [names = read_list(own)](const std::string& name) {
      return std::ranges::any_of(names,
                                 [&](std::string_view each) { return same_word(each, name); });
    };
  };
  const auto is_job = [&](const std::string& id) {
    return id == row.job_id || id == row.job_id.substr(0, row.job_id.find_first_of("_+"));
  };
  return lists(filter.jobs, is_job) && lists(filter.users, among(row.user)) &&
         lists(filter.accounts, among(row.account)) &&
         lists(filter.partitions, among(row.partition));
}

std::string forecast_text(const forecast::Forecast& forecast, std::span<const ForecastRow> rows,
                          Instant now) {
  const LocalTime clock(forecast.queue.site.time_zone);
  if (rows.empty())
    return fmt::format("No {}job waits at {}.\n", forecast.jobs.empty() ? "" : "such ",
                       clock.format(now));
  const auto wait = [&](Instant time) { return time == kNever ? "-" : readable_time(time - now); };
  Table table{{"Job", "User", "Likely start", "In", "8 in 10 start in", "By limits", "Reason"}};
  for (const ForecastRow& row : rows) {
    const auto [early, likely, late] = row.range;
    table.rows.push_back({row.job_id, printable(row.user),
                          likely == kNever ? "-" : minute_text(likely, clock), wait(likely),
                          likely == kNever ? "-" : wait(early) + " to " + wait(late),
                          wait(row.by_limits), printable(row.reason)});
  }
  return fmt::format("As of {}\n\n{}", clock.format(now), render_to_fit(table));
}

}  // namespace

void run_forecast(const ForecastOptions& options) {
  const Notify& notify = options.execution.notify;
  const std::vector<ScenarioLine> lines = flag_lines(options.scenario);
  const Scenario scenario = make_scenario(lines, LocalTime("UTC"));
  for (const std::string& line : scenario_file_lines(scenario)) {
    const std::string key = line.substr(0, line.find('='));
    if (key == "policy" || key == "slurm-version" || key == "order" ||
        std::ranges::count(scenario.settings, key, &Setting::key) > 0)
      continue;
    throw InputError(fmt::format(
        "--set {}: a forecast takes only the scheduler's own settings; try `simulate --queue`",
        key));
  }
  std::optional<ResultFolder> folder;
  if (options.out) folder.emplace(*options.out, "forecast");
  const std::optional<OpenSite> capture = open_capture(options, scenario);
  forecast::ForecastInputs inputs =
      capture ? inputs_for_capture(*capture, options.workload, scenario, notify)
              : inputs_for_history(options, lines);
  const Instant now = inputs.now;
  const forecast::Forecast forecast = make_forecast(std::move(inputs), options.execution);
  for (const auto& [reason, count] : forecast.queue.skipped) {
    const bool may_wait =
        reason == "pending" || reason == "larger_than_machine" || reason == "unknown_partition";
    if (may_wait && !capture)
      notify(fmt::format("rows that are skipped as {} get no forecast: {}", reason, count));
  }

  Execution quiet = options.execution;
  quiet.notify = say_nothing;
  std::vector<ForecastRow> rows =
      forecast_rows(forecast, capture ? &*capture : nullptr, scenario.policy == "slurm", quiet);
  const JobFilter filter = options.filter.resolved(forecast.queue.site);
  if (folder) {
    write_users_page(forecast, rows, now, *folder);
    folder->commit();
  }
  std::erase_if(rows, [&](const ForecastRow& row) { return !passes(filter, row); });
  if (options.format != TableFormat::kText) {
    if (forecast.plays > 0) notify(track_record_text(forecast));
    std::cout << render(forecast_table(rows), options.format);
    return;
  }
  Topics notes;
  if (forecast.plays > 0) notes.add("Trust", track_record_text(forecast));
  if (options.out)
    notes.add("Page", (*options.out / "forecast.html").string() +
                          " is for users, and forecast.json for portals.");
  const std::string tail = notes.render(TableFormat::kText);
  std::cout << forecast_text(forecast, rows, now) << (tail.empty() ? "" : "\n") << tail;
}

}  // namespace fairwarp
