#include "scheduler/slurm/simulated/warm_start.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scheduler/slurm/jobs/captured_allocations.hpp"
#include "scheduler/slurm/priority/usage_reset.hpp"
#include "scheduler/slurm/simulated/as_captured.hpp"
#include "scheduler/slurm/simulated/job_keys.hpp"

namespace fairwarp::slurm {
namespace {

/// After so many, what came before is a sixteenth of what it was.
constexpr int kHalfLivesToForget = 4;

bool past_is_too_short(const Workload& workload, const Config& config, Instant now) {
  const JobTable& past = workload.past;
  const Instant first = past.size() == 0 ? now : std::ranges::min(past.recorded_start);
  const LocalTime clock(workload.site.time_zone);
  return first > between_resets(config.usage_reset, clock, now).begin &&
         (config.decay_half_life == Duration::zero() ||
          now - first < kHalfLivesToForget * config.decay_half_life);
}

}  // namespace

WarmStart::WarmStart(const Workload& workload, Controller& controller, const Notify& notify)
    : workload_(workload), controller_(controller), notify_(notify) {
  const std::vector<CapturedJob>& jobs = workload.site.jobs;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Submission& submission = jobs[i].submission;
    if (submission.tasks.empty()) captured_[{submission.number, kNoTask}] = i;
    for (const std::uint32_t task : submission.tasks) captured_[{submission.number, task}] = i;
    if (jobs[i].state == JobState::kCompleted || jobs[i].state == JobState::kFailed) {
      controller.put_ended(submission, {jobs[i].start, jobs[i].end},
                           jobs[i].state == JobState::kCompleted);
    }
  }
  if (!workload.warm_start || !jobs.empty() || !workload.site.usage.empty()) return;
  charge_past(*workload.warm_start);
  const Config& config = controller.layout().config();
  if (config.multifactor.weight_fairshare > 0 &&
      past_is_too_short(workload, config, *workload.warm_start)) {
    notify(
        "no usage was captured with the history, and that before the start spans less than four "
        "half-lives, so usage starts too low");
  }
}

void WarmStart::charge_past(Instant now) {
  const JobTable& past = workload_.past;
  RecordedCharges charges(controller_, workload_);
  for (std::uint32_t i = 0; i < past.size(); ++i) {
    const JobId id{i};
    RunningJob& job = charges.of(past, id);
    job.submission.assoc = past.assoc[id];
    job.rules = controller_.ledger().rules_for(past.assoc[id], job.qos, job.partition);
    const Instant start = past.recorded_start[id];
    controller_.accounting().charge_past(job, {start, start + past.run_time[id]}, now);
  }
  controller_.accounting().close_past();
}

std::vector<JobId> WarmStart::resume(Instant now, std::span<const JobId> jobs,
                                     std::vector<Start>& starts) {
  const JobTable& table = workload_.jobs;
  const Layout& layout = controller_.layout();
  std::vector<JobId> running;
  std::vector<JobId> others;
  for (const JobId job : jobs)
    (workload_.is_running_at_start(job) ? running : others).push_back(job);
  std::ranges::stable_sort(running, {}, [&](JobId job) { return table.recorded_start[job]; });

  const std::vector<Allocation> known = captured_allocations(workload_.site.jobs, layout);
  const std::size_t waiting = others.size();
  for (const JobId job : running) {
    const Request& request = layout.site().requests[table.request[job]];
    const Needs& needs = controller_.needs(table.request[job], request.partitions.front());
    const CapturedJob* const record = captured(job);
    std::optional<Allocation> allocation =
        record != nullptr ? known[record - workload_.site.jobs.data()] : place(needs, job);
    if (!allocation) {
      others.push_back(job);
      continue;
    }
    TresAmounts tres = record != nullptr ? record->allocated : needs.tres_of(layout, *allocation);
    const Duration left = table.time_limit[job];
    starts.push_back({.job = job,
                      .nodes = allocation->nodes,
                      .grant = Start::Grant{needs.partition, request.qos.front(), tres[kCpuTres],
                                            left, table.eligible[job]}});
    Submission submission = table.submission(job);
    submission.time_limit = std::chrono::ceil<std::chrono::minutes>(left);
    controller_.put_running(
        key_of(job),
        {.submission = std::move(submission),
         .partition = needs.partition,
         .qos = request.qos.front(),
         .allocation = std::move(*allocation),
         .tres = std::move(tres),
         .start = table.recorded_start[job],
         .limit_ends = now + left,
         .charged_until = now,
         // To the event loop it starts now, and no job starts and stops in one second.
         .spared_until = now + Duration{1}},
        now);
  }
  if (others.size() > waiting) {
    notify_(fmt::format(
        "{} of the {} jobs that ran at the start find no room, and wait to run the rest",
        others.size() - waiting, running.size()));
    std::ranges::sort(others);
  }
  return others;
}

const CapturedJob* WarmStart::captured(JobId job) const {
  const auto found = captured_.find({workload_.jobs.number[job], workload_.jobs.task[job]});
  return found == captured_.end() ? nullptr : &workload_.site.jobs[found->second];
}

std::optional<Allocation> WarmStart::place(const Needs& needs, JobId job) {
  return place_as_recorded(controller_, needs,
                           workload_.node_lists[workload_.jobs.recorded_nodes[job]]);
}

}  // namespace fairwarp::slurm
