#include <iostream>

#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/lsf/views.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"
#include "scheduler/lsf/dispatcher.hpp"
#include "scheduler/lsf/shares/share_tables.hpp"

namespace fairwarp::lsf {
namespace {

Table::Row listing_row(const ReplayedSite& replay, JobId job, TableFormat format) {
  const auto& policy = replay.policy<Dispatcher>();
  const ClusterIndex& layout = policy.layout();
  const Site& site = replay.workload().site;
  const auto run = policy.running().find(job);
  const bool runs = run != policy.running().end();

  std::string_view reason = "None";
  if (policy.phase(job) == SlotPolicy::Phase::kWaiting) {
    reason = obstacle_name(policy.obstacle_of(job));
  } else if (!runs) {
    reason = policy.jobs().details_of(job).hold == Hold::kNone ? "BeginTime" : "JobHeld";
  }
  Table::Cell account;
  std::optional<double> priority;
  if (const Route route = policy.route_of(job); route.account != kTopAccount) {
    const Fairshare& fairshare = layout.fairshares[layout.stages[route.stage].fairshare];
    const ShareAccountRow row = share_row(fairshare.accounts, route.account, replay.now());
    account = row.name;
    priority = row.priority;
  }
  Table::Cell start;
  if (runs && format == TableFormat::kText) start = replay.clock().format(run->second.start);
  if (runs && format != TableFormat::kText) start = epoch_seconds(run->second.start);
  return {job_label(policy.jobs(), job),
          layout.queue(layout.submitter_of(job).queue).name,
          site.associations.name(policy.jobs().assoc[job]),
          runs ? "RUNNING" : "PENDING",
          std::string(reason),
          std::int64_t{policy.needs(job).slots},
          account,
          real_cell(priority, format),
          start,
          runs ? format_host_list(site.nodes, run->second.allocation.nodes()) : ""};
}

}  // namespace

void run_squeue(const SqueueOptions& options) {
  using enum SlotPolicy::Phase;
  if (options.shows_starts || options.plans_every_job) {
    throw InputError("the lsf policy plans no starts; `explain JOB` says when a job did start");
  }
  ReplayedSite replay(options.site, "lsf");
  const JobFilter filter = options.filter.resolved(replay.workload().site);
  filter.note_unknown_owners(replay.workload().site, options.site.execution.notify);
  replay.run_to_moment();

  const bool is_text = options.site.format == TableFormat::kText;
  Table table{{"job_id", "partition", "user", "state", "reason", "slots", "share_account",
               "priority", "start", "nodelist"}};
  if (is_text) {
    table.columns = {"JOBID", "QUEUE",         "USER",     "STATE", "REASON",
                     "SLOTS", "SHARE_ACCOUNT", "PRIORITY", "START", "HOSTS"};
  }
  for (const auto phase : {kWaiting, kNotEligible, kRunning}) {
    for (const JobId job : replay.policy<Dispatcher>().jobs_in(phase)) {
      if (!filter.passes(replay.workload(), job)) continue;
      table.rows.push_back(listing_row(replay, job, options.site.format));
    }
  }
  const std::string text = render(table, options.site.format);
  std::cout << text.substr(is_text && options.omits_header ? text.find('\n') + 1 : 0);
}

}  // namespace fairwarp::lsf
