#include "scheduler/slurm/simulated/capture.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/slurm/controller/controller.hpp"
#include "scheduler/slurm/simulated/submissions.hpp"

namespace fairwarp::slurm {
namespace {

CapturedJob& add_record(Submission submission, JobState state, Site& site) {
  // Few names are kept, and a blank one would shift the columns for a script.
  if (submission.details->name.empty()) submission.details.edit().name = "(null)";
  const AssocId assoc = submission.assoc;
  const std::int64_t number = submission.number;
  return site.jobs.emplace_back(CapturedJob{.submission = std::move(submission),
                                            .raw_number = number,
                                            .user = site.associations.name(assoc),
                                            .account = site.associations.account_of(assoc),
                                            .state = state});
}

std::vector<NodeShare> node_shares_of(const Allocation& allocation, const Layout& layout) {
  std::vector<NodeShare> shares;
  for (Row rows = allocation.rows; !rows.empty(); rows = rows.subspan(layout.row_size())) {
    NodeShare& share = shares.emplace_back(NodeShare{
        static_cast<std::uint32_t>(rows[kCpuSlot]), static_cast<std::uint64_t>(rows[kMemorySlot])});
    for (std::size_t i = 0; i < layout.devices().size(); ++i) {
      const Amount count = rows[kFirstDeviceSlot + i];
      if (count > 0) share.gres.at(layout.devices()[i]) = static_cast<std::uint64_t>(count);
    }
  }
  return shares;
}

void capture_running_jobs(const Controller& controller, const JobTable& jobs, Site& site) {
  for (const auto& [id, job] : controller.dispatch().running()) {
    Submission submission = submission_of(jobs, id);
    submission.accrue = std::min(submission.begin, job.start);
    submission.details.edit().dependencies.clear();
    Request granted = site.requests[submission.request];
    granted.partitions = {job.partition};
    granted.qos = {job.qos};
    submission.request = site.requests.add(granted);

    CapturedJob& record = add_record(std::move(submission), JobState::kRunning, site);
    record.start = job.start;
    record.end = job.expected_end;
    record.nodes = job.allocation.nodes;
    record.allocated = job.tres;
    record.shares = node_shares_of(job.allocation, controller.layout());
  }
}

/// Returns the numbers of the jobs that they depend on.
std::set<std::int64_t> capture_waiting_jobs(const Controller& controller, Site& site) {
  std::set<std::int64_t> awaited;
  for (const WaitingJob* const job : controller.all_waiting()) {
    Submission submission = job->submission;
    submission.tasks.erase(submission.tasks.begin(), submission.tasks.begin() + job->tasks_started);
    submission.accrue = job->accrue;
    for (const Dependency& on : submission.details->dependencies) awaited.insert(on.number);
    add_record(std::move(submission), JobState::kPending, site);
  }
  return awaited;
}

void capture_outages(std::span<const Outage> outages, Instant now, Nodes& nodes) {
  for (const Outage& outage : outages) {
    if (now < outage.during.begin || outage.during.end <= now) continue;
    const NodeState state = outage.is_down ? NodeState::kDown : NodeState::kDrained;
    for_each_node(outage.nodes,
                  [&](NodeId node) { nodes.state[node] = std::max(nodes.state[node], state); });
  }
}

}  // namespace

Site capture_controller(Controller& controller, const Workload& workload, Instant now,
                        std::span<const PastJob> past) {
  Site site = controller.layout().site();
  site.captured_at = now;
  site.last_priority_pass = round_down(now, controller.layout().config().calc_period);
  capture_outages(workload.outages, now, site.nodes);

  site.usage.assign(site.associations.size(), {});
  const std::span<const double> usage = controller.accounting().usage();
  for (std::uint32_t i = 0; i < site.usage.size(); ++i) site.usage[AssocId{i}].raw = usage[i];
  controller.ledger().save_usage(site);

  site.jobs.clear();
  capture_running_jobs(controller, workload.jobs, site);
  const std::set<std::int64_t> awaited = capture_waiting_jobs(controller, site);
  for (const auto& [job, during, has_succeeded] : past) {
    if (!awaited.contains(workload.jobs.number[job])) continue;
    CapturedJob& record =
        add_record(submission_of(workload.jobs, job),
                   has_succeeded ? JobState::kCompleted : JobState::kFailed, site);
    record.start = during.begin;
    record.end = during.end;
  }
  std::ranges::stable_sort(site.jobs, {}, &CapturedJob::raw_number);
  return site;
}

}  // namespace fairwarp::slurm
