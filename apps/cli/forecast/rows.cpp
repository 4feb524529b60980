#include "apps/cli/forecast/rows.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/slurm/reason_text.hpp"
#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

std::string partitions_of(RequestId request, const Site& site) {
  return absl::StrJoin(
      site.requests[request].partitions, ",",
      [&](std::string* text, PartitionId id) { *text += site.partitions[id].name; });
}

/// All that a policy's plays show of why a job waits.
std::pair<std::string, std::string> played_reason(const forecast::Forecast& forecast,
                                                  const forecast::JobForecast& job) {
  const JobTable& jobs = forecast.queue.jobs;
  const Instant now = known_value(forecast.queue.warm_start);
  if (jobs.details_of(job.job).hold != Hold::kNone) return {job.obstacle, "it is held"};
  if (job.by_limits == kNever) return {job.obstacle, "it cannot start as things stand"};
  if (job.by_limits <= now + forecast::Play::kAtOnce) return {"None", "there is room for it now"};
  if (!jobs.details_of(job.job).dependencies.empty())
    return {"Dependency", "it waits for other jobs, and then for room"};
  if (jobs.eligible[job.job] > now) return {"BeginTime", "it may not begin yet"};
  return {"Resources", "it waits its turn for room on the machine"};
}

/// Limits tell of other people's usage, and some sentences of a reservation, a partition or its
/// nodes.
bool tells_what_is_private(slurm::Cause cause, const Site& site) {
  using enum slurm::Cause;
  if (cause == kLimit)
    return is_private(site, "usage") || is_private(site, "accounts") || is_private(site, "users");
  if (cause == kReservation) return is_private(site, "reservations");
  const bool is_of_machine = cause == kReqNodeNotAvail || cause == kBadConstraints ||
                             (cause >= kPartitionDown && cause <= kQosNotAllowed);
  return is_of_machine && (is_private(site, "partitions") || is_private(site, "nodes"));
}

std::pair<std::string, std::string> slurm_reason(const slurm::Prospect& prospect,
                                                 const CapturedJob& job, const OpenSite& open) {
  std::string name = shown_reason(prospect.reason, job, open.site.tres);
  if (!job.defect.empty()) return {name, "its record cannot be read"};
  if (tells_what_is_private(prospect.reason.cause, open.site))
    return {name, "a limit, a reservation or its partition keeps it waiting"};
  return {name, reason_text(
                    job.is_orphan ? slurm::Reason{slurm::Cause::kInvalidAccount} : prospect.reason,
                    job.submission, open)};
}

void add_captured_rows(const OpenSite& open, bool is_slurm, const Execution& execution,
                       std::vector<ForecastRow>& rows) {
  absl::flat_hash_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < rows.size(); ++i) places.emplace(rows[i].job_id, i);
  std::vector<slurm::Prospect> prospects;
  if (is_slurm) prospects = open.snapshot(execution, open.now).forecast().prospects;
  for (std::size_t position = 0; position < open.site.jobs.size(); ++position) {
    const CapturedJob& job = open.site.jobs[position];
    if (job.state != JobState::kPending) continue;
    for (std::size_t task = 0; task < std::max<std::size_t>(job.submission.tasks.size(), 1);
         ++task) {
      const auto [place, is_new] =
          places.try_emplace(job_label(job.submission, task, 1), rows.size());
      if (is_new) {
        rows.push_back({place->first, job.user, job.account,
                        partitions_of(job.submission.request, open.site), job.answers.reason,
                        "it is held, or this policy cannot run it"});
      }
      if (!is_slurm) continue;
      ForecastRow& row = rows[place->second];
      std::tie(row.reason, row.explanation) = slurm_reason(prospects[position], job, open);
      if (task >= prospects[position].started) continue;
      row.reason = "None";
      row.explanation = "there is room for it now";
    }
  }
}

}  // namespace

std::vector<ForecastRow> forecast_rows(const forecast::Forecast& forecast, const OpenSite* capture,
                                       bool is_slurm, const Execution& execution) {
  const Site& site = forecast.queue.site;
  const JobTable& jobs = forecast.queue.jobs;
  std::vector<ForecastRow> rows;
  for (const forecast::JobForecast& job : forecast.jobs) {
    auto [reason, explanation] = played_reason(forecast, job);
    rows.push_back({job_label(jobs, job.job), site.associations.name(jobs.assoc[job.job]),
                    site.associations.account_of(jobs.assoc[job.job]),
                    partitions_of(jobs.request[job.job], site), std::move(reason),
                    std::move(explanation), job.range, job.by_limits});
  }
  if (capture != nullptr) add_captured_rows(*capture, is_slurm, execution, rows);
  std::ranges::stable_sort(
      rows, {}, [](const ForecastRow& row) { return std::pair(row.range.likely, row.by_limits); });
  return rows;
}

Table forecast_table(std::span<const ForecastRow> rows) {
  Table table{{"job_id", "user", "account", "partition", "start_p10", "start_p50", "start_p90",
               "start_by_limits", "reason", "explanation"}};
  for (const ForecastRow& row : rows) {
    table.rows.push_back({row.job_id, row.user, row.account, row.partition,
                          time_cell(row.range.early), time_cell(row.range.likely),
                          time_cell(row.range.late), time_cell(row.by_limits), row.reason,
                          row.explanation});
  }
  return table;
}

}  // namespace fairwarp
