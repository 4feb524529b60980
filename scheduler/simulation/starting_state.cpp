#include "scheduler/simulation/starting_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/text/input_error.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {
namespace {

constexpr Duration kLongestRun = std::chrono::days{365};

/// A capture has no run times, so the job runs to its limit. One that runs has only the rest of it.
void add_captured(const CapturedJob& captured, Instant now, Workload& workload) {
  Submission job = captured.submission;
  job.time_limit = std::max(job.time_limit, Duration{1});
  if (captured.is_orphan) job.assoc = kRootAssoc;
  WorkloadFacts facts = requested_facts(workload.site, job.request);
  if (captured.state == JobState::kRunning) {
    facts.recorded_start = std::min(captured.start, now - Duration{1});
    facts.nodes = std::max(node_count(captured.nodes), 1U);
    job.submit = std::min(job.submit, facts.recorded_start);
    job.begin = std::min(job.begin, facts.recorded_start);
    job.time_limit = std::clamp(captured.end - now, Duration{1}, kLongestRun);
  }
  facts.run_time = std::min(job.time_limit, kLongestRun);
  workload.jobs.add(job, facts);
}

/// Why a captured job is not simulated, or empty if it is.
std::string_view reason_to_skip(const CapturedJob& job) {
  if (job.state == JobState::kRunning) return {};
  if (job.state == JobState::kPending && !job.defect.empty()) return "unreadable";
  if (job.state == JobState::kPending) return job.is_orphan ? "no_association" : "";
  return job.state == JobState::kSuspended ? "suspended" : "already_ended";
}

}  // namespace

void check_warm_start(const Workload& workload, Instant from) {
  const RunOption origin{"from", LocalTime(workload.site.time_zone).format(from)};
  if (workload.warm_start) {
    throw InputError(option("from") + " needs a history; the captured queue has none", origin);
  }
  if (std::ranges::min(workload.jobs.recorded_start) == kNever) {
    throw InputError(origin,
                     "the workload does not record when jobs started, so what ran then is not "
                     "known; give a history with Start, or leave " +
                         option("from") + " out");
  }
}

void take_runs_under_way(const JobTable& other_runs, Instant from, JobTable& jobs) {
  std::map<std::pair<std::int64_t, std::uint32_t>, JobId> under_way;
  for (std::uint32_t i = 0; i < other_runs.size(); ++i) {
    const JobId run{i};
    const Instant start = other_runs.recorded_start[run];
    if (start < from && from < start + other_runs.run_time[run])
      under_way[{other_runs.number[run], other_runs.task[run]}] = run;
  }
  for (std::uint32_t i = 0; i < jobs.size() && !under_way.empty(); ++i) {
    const JobId job{i};
    const auto found = under_way.find({jobs.number[job], jobs.task[job]});
    if (found == under_way.end() || jobs.submit[job] >= from) continue;
    const JobId run = found->second;
    jobs.request[job] = other_runs.request[run];
    jobs.nodes[job] = other_runs.nodes[run];
    jobs.recorded_nodes[job] = other_runs.recorded_nodes[run];
    if (other_runs.ending[run] != Ending::kRequeued) continue;
    // Whether it is requeued again is up to the replay.
    jobs.recorded_start[job] = other_runs.recorded_start[run];
    jobs.run_time[job] = std::max(jobs.run_time[job], other_runs.run_time[run]);
    jobs.time_limit[job] = std::max(jobs.time_limit[job], jobs.run_time[job]);
  }
}

void start_warm(Workload& workload, Instant from) {
  JobTable& jobs = workload.jobs;
  const LocalTime clock(workload.site.time_zone);
  const RunOption origin{"from", clock.format(from)};
  std::vector<JobId> kept;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId id{i};
    WorkloadFacts ran = jobs.facts(id);
    ran.run_time = std::min(ran.run_time, from - std::min(ran.recorded_start, from));
    if (ran.run_time > Duration::zero()) {
      Submission job = jobs.submission(id);
      // Of its details, only the group bears on what a past run is charged to.
      if (jobs.details[id] != kNoDetails)
        job.details = SharedDetails(JobDetails{.group = job.details->group});
      workload.past.add(job, ran);
      if (jobs.details_of(id).is_filtered_out) {
        JobDetails details = jobs.details_of(id);
        details.is_filtered_out = false;
        jobs.set_details(id, std::move(details));
      }
      jobs.eligible[id] = std::min(jobs.eligible[id], ran.recorded_start);
      jobs.run_time[id] -= ran.run_time;
      if (jobs.time_limit[id] < kUnlimitedTime) jobs.time_limit[id] -= ran.run_time;
    }
    if (jobs.run_time[id] > Duration::zero() && jobs.details_of(id).cancel > from)
      kept.push_back(id);
  }
  if (kept.empty()) {
    throw InputError(
        origin,
        fmt::format("every job had ended by then; the last was submitted at {}, or {} in seconds, "
                    "which an SWF trace counts from 0",
                    clock.format(jobs.submit.back()), epoch_seconds(jobs.submit.back())));
  }
  if (kept.size() < jobs.size()) workload.skipped["ended_before_from"] += jobs.size() - kept.size();
  jobs.select(kept);
  workload.warm_start = from;
}

void keep_jobs_submitted(Workload& workload, Interval during, const std::string& reason) {
  JobTable& jobs = workload.jobs;
  std::vector<JobId> kept;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const Instant submit = jobs.submit[JobId{i}];
    if (during.begin <= submit && submit < during.end) kept.push_back(JobId{i});
  }
  if (kept.empty()) {
    const LocalTime clock(workload.site.time_zone);
    throw InputError(fmt::format("no job is left: they are submitted from {} to {}",
                                 clock.format(jobs.submit.front()),
                                 clock.format(jobs.submit.back())));
  }
  if (kept.size() < jobs.size()) workload.skipped[reason] += jobs.size() - kept.size();
  jobs.select(kept);
}

WorkloadFacts requested_facts(const Site& site, RequestId id) {
  const Request& request = site.requests[id];
  const std::uint32_t cpus_per_node = site.nodes.kinds.front().cpus;
  return {.procs = request.cpus,
          .nodes = std::max(request.min_nodes, (request.cpus + cpus_per_node - 1) / cpus_per_node)};
}

void take_captured_queue(Workload& workload) {
  const Site& site = workload.site;
  if (!site.hidden.jobs.empty() || !site.hidden.usage.empty()) {
    throw InputError(fmt::format(
        "PrivateData hid other people's rows from this capture ({}), so its schedule would be "
        "wrong; ask an operator to run the capture",
        site.hidden.jobs.empty() ? site.hidden.usage : site.hidden.jobs));
  }
  Instant latest{};
  for (const CapturedJob& job : site.jobs) {
    latest = std::max(latest, job.state == JobState::kRunning ? job.start : job.submission.submit);
  }
  const Instant now = site.captured_at.value_or(latest);

  workload.records = 0;
  for (const CapturedJob& captured : site.jobs) {
    const std::size_t rows = std::max<std::size_t>(captured.submission.tasks.size(), 1);
    workload.records += rows;
    if (const std::string_view reason = reason_to_skip(captured); !reason.empty()) {
      workload.skipped[std::string(reason)] += rows;
      continue;
    }
    add_captured(captured, now, workload);
  }
  workload.jobs.sort();
  workload.warm_start = now;
}

}  // namespace fairwarp
