#include "scheduler/slurm/simulated/listing.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/slurm/jobs/keyed_allocation.hpp"
#include "scheduler/slurm/simulated/job_keys.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp::slurm {
namespace {

using KeyedRows = std::vector<std::pair<CapturedJob, JobKey>>;

CapturedJob row_for(Submission submission, JobState state, const Site& site) {
  // Few names are kept, and a blank one would shift the columns for a script.
  if (submission.details->name.empty()) submission.details.edit().name = "(null)";
  const AssocId assoc = submission.assoc;
  const std::int64_t number = submission.number;
  return {.submission = std::move(submission),
          .raw_number = number,
          .user = site.associations.name(assoc),
          .account = site.associations.account_of(assoc),
          .state = state};
}

void list_running_jobs(Controller& controller, Site& site, KeyedRows& rows) {
  for (const auto& [key, job] : controller.running()) {
    Submission submission = job.submission;
    submission.accrue = std::min(submission.begin, job.start);
    submission.details.edit().dependencies.clear();
    Request granted = site.requests[submission.request];
    granted.partitions = {job.partition};
    granted.qos = {job.qos};
    submission.request = site.requests.add(granted);

    CapturedJob& row =
        rows.emplace_back(row_for(std::move(submission), JobState::kRunning, site), key).first;
    row.start = job.start;
    row.end = job.expected_end;
    row.nodes = job.allocation.nodes;
    row.allocated = job.tres;
    row.shares = node_shares_of(job.allocation, controller.layout());
  }
}

/// Returns the numbers of the jobs that they depend on.
std::set<std::int64_t> list_waiting_jobs(const Controller& controller, const Site& site,
                                         KeyedRows& rows) {
  std::set<std::int64_t> awaited;
  for (const WaitingJob* const job : controller.all_waiting()) {
    Submission submission = job->submission;
    submission.tasks.erase(submission.tasks.begin(), submission.tasks.begin() + job->tasks_started);
    submission.accrue = job->accrue;
    for (const Dependency& on : submission.details->dependencies) awaited.insert(on.number);
    rows.emplace_back(row_for(std::move(submission), JobState::kPending, site), job->id);
  }
  return awaited;
}

void list_outages(std::span<const Outage> outages, Instant now, Nodes& nodes) {
  for (const Outage& outage : outages) {
    if (now < outage.during.begin || outage.during.end <= now) continue;
    const NodeState state = outage.is_down ? NodeState::kDown : NodeState::kDrained;
    for_each_node(outage.nodes,
                  [&](NodeId node) { nodes.state[node] = std::max(nodes.state[node], state); });
  }
}

}  // namespace

Listing listing_of(Controller& controller, const Workload& workload, Instant now,
                   std::span<const PastJob> past) {
  Site site = controller.layout().site();
  site.captured_at = now;
  site.last_priority_pass = round_down(now, controller.layout().config().calc_period);
  list_outages(workload.outages, now, site.nodes);

  site.usage.assign(site.associations.size(), {});
  const std::span<const double> usage = controller.accounting().usage();
  for (std::uint32_t i = 0; i < site.usage.size(); ++i) site.usage[AssocId{i}].raw = usage[i];
  controller.ledger().save_usage(site);

  KeyedRows rows;
  list_running_jobs(controller, site, rows);
  const std::set<std::int64_t> awaited = list_waiting_jobs(controller, site, rows);
  for (const auto& [job, during, has_succeeded] : past) {
    if (!awaited.contains(workload.jobs.number[job])) continue;
    const JobState state = has_succeeded ? JobState::kCompleted : JobState::kFailed;
    Submission submission = workload.jobs.submission(job);
    submission.time_limit = std::chrono::ceil<std::chrono::minutes>(submission.time_limit);
    CapturedJob& row =
        rows.emplace_back(row_for(std::move(submission), state, site), JobKey{}).first;
    row.start = during.begin;
    row.end = during.end;
  }
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.raw_number; });
  auto live = std::make_shared<ListedController>(controller);
  for (auto& [row, key] : rows) {
    site.jobs.push_back(std::move(row));
    live->keys.push_back(key);
  }
  return {std::move(site), std::move(live)};
}

}  // namespace fairwarp::slurm
