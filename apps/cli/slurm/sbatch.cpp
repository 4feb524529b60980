#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "apps/cli/inputs/open_forecast.hpp"
#include "apps/cli/slurm/reason_text.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/formats/slurm/queue/sbatch_options.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

/// In slurmctld's words.
std::string_view refusal_message(slurm::Cause cause, const Request& request) {
  switch (cause) {
    using enum slurm::Cause;
    case kLimit:
      return "Job violates accounting/QOS policy (job submit limit, user's size and/or time "
             "limits)";
    case kPartitionInactive: return "Required partition not available (inactive or drain)";
    case kArrayTooLarge: return "Invalid job array specification";
    case kQueueFull: return "Resource temporarily unavailable";
    case kGroupNotAllowed: return "User's group not permitted to use this partition";
    case kDeadline:
    case kPartitionTimeLimit:
      return "Requested time limit is invalid (missing or exceeds some limit)";
    case kPartitionConfig: return "More processors requested than permitted";
    case kPartitionNodeLimit: return "Node count specification invalid";
    case kMaxMemPerLimit: return "Memory specification can not be satisfied";
    case kAccountNotAllowed: return "Invalid account or account/partition combination specified";
    case kQosNotAllowed:
    case kInvalidQos: return "Invalid qos specification";
    case kReservation:
      return request.reservation ? "Access denied to requested reservation"
                                 : "Access/permission denied";
    default: return "Requested node configuration is not available";
  }
}

/// A controller soon forgets a job that has ended.
void note_unknown_dependencies(const Submission& job, const Site& site, const Notify& notify) {
  for (const Dependency& each : job.details->dependencies) {
    const auto is_named = [&](const CapturedJob& other) {
      return other.submission.number == each.number;
    };
    if (each.kind != Dependency::Kind::kSingleton && std::ranges::none_of(site.jobs, is_named)) {
      notify(
          fmt::format("the site has no job {}, so that dependency is taken as met", each.number));
    }
  }
}

slurm::JobTrial try_new_job(const OpenSite& open, const SbatchOptions& options,
                            const Submission& job) {
  note_unknown_dependencies(job, open.site, options.site.execution.notify);
  slurm::Snapshot snapshot = open.snapshot(options.site.execution, open.now, &job);
  if (options.plans_every_job) snapshot.plan_every_job();
  slurm::JobTrial trying = snapshot.try_job(job);
  // Like sbatch, it gives a start even to a job that backfill would not plan.
  if (!trying.refusal && trying.prospect.lacks_a_plan() && !trying.prospect.is_deep) {
    snapshot.plan_every_job();
    trying = snapshot.try_job(job);
  }
  if (trying.prospect.started == 0 && trying.prospect.partition) {
    const slurm::Needs& needs =
        snapshot.controller().needs(job.request, *trying.prospect.partition);
    trying.prospect.cpus =
        trying.prospect.nodes.empty()
            ? needs.sized_cpus
            : needs.planned_tres(snapshot.controller().layout(), trying.prospect.nodes)[kCpuTres];
  }
  return trying;
}

std::string sbatch_text(const OpenSite& open, const SbatchJob& job, const slurm::JobTrial& trying,
                        bool plans_every_job) {
  const slurm::Prospect& prospect = trying.prospect;
  const slurm::Reason& reason = trying.refusal ? trying.refusal : prospect.reason;
  const std::string why = reason.cause <= slurm::Cause::kResources
                              ? ""
                              : fmt::format("{}: {}\n", reason_name(reason, open.site.tres),
                                            reason_text(reason, job.submission, open));
  if (!job.refusal.empty()) {
    return fmt::format("sbatch: error: Batch job submission failed: {}\n{}", job.refusal,
                       why.empty() ? job.refusal_cause + '\n' : why);
  }
  if (prospect.nodes.empty() && !why.empty()) {
    return fmt::format("sbatch: Job {} would be accepted, and wait\n{}", job.submission.number,
                       why);
  }
  if (!prospect.partition || prospect.nodes.empty()) {
    return fmt::format(
        "sbatch: Job {} would be accepted, and wait\n{}\n", job.submission.number,
        no_plan_text(prospect, open.site.requests[job.submission.request], plans_every_job));
  }
  return fmt::format(
      "sbatch: Job {} to start at {} using {} processors on nodes {} in partition {}\n",
      job.submission.number, open.clock.format(prospect.start), prospect.cpus,
      format_host_list(open.site.nodes, prospect.nodes),
      open.site.partitions[*prospect.partition].name);
}

Table sbatch_table(const Site& site, const SbatchJob& job, const slurm::JobTrial& trying,
                   const forecast::StartRange& range) {
  const slurm::Prospect& prospect = trying.prospect;
  return {{"job_id", "accepted", "refusal", "reason", "priority", "start", "partition", "nodelist",
           "procs", "start_p10", "start_p50", "start_p90"},
          {{job.submission.number, std::int64_t{job.refusal.empty() ? 1 : 0}, job.refusal,
            reason_name(trying.refusal ? trying.refusal : prospect.reason, site.tres),
            std::int64_t{trying.priority}, time_cell(prospect.start),
            prospect.partition ? site.partitions[*prospect.partition].name : "",
            format_host_list(site.nodes, prospect.nodes), static_cast<std::int64_t>(prospect.cpus),
            time_cell(range.early), time_cell(range.likely), time_cell(range.late)}}};
}

}  // namespace

void run_sbatch(const SbatchOptions& options) {
  OpenSite open = open_site(options.site, kSiteForNewJob);
  const std::string user = options.user.empty() ? caller_at(open.site) : options.user;
  SbatchJob job =
      read_sbatch_job(options.arguments, user, open.now, open.site, options.site.execution.notify);
  const slurm::JobTrial trying =
      job.refusal.empty() ? try_new_job(open, options, job.submission) : slurm::JobTrial{};
  if (trying.refusal)
    job.refusal = refusal_message(trying.refusal.cause, open.site.requests[job.submission.request]);
  std::optional<LikelyStart> likely;
  if (job.refusal.empty() && trying.prospect.started == 0)
    likely = likely_start_of(job.submission, open, options.site);
  if (options.site.format == TableFormat::kText) {
    std::cout << sbatch_text(open, job, trying, options.plans_every_job);
    if (likely) std::cout << "Likely " << likely->text(open.clock, open.now) << '\n';
  } else {
    std::cout << render(sbatch_table(open.site, job, trying, likely.value_or(LikelyStart{}).range),
                        options.site.format);
  }
  std::cout << std::flush;
  if (!job.refusal.empty()) throw std::runtime_error("the job would be refused");
}

}  // namespace fairwarp
