#include "apps/cli/inputs/replay_to.hpp"

#include <fmt/format.h>

#include <utility>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "host/formats/site_kinds.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "scheduler/simulation/policies.hpp"

namespace fairwarp {

ReplayedSite::ReplayedSite(const SiteOptions& options, std::string_view policy)
    : options_(options) {
  const Notify& notify = options.execution.notify;
  if (!options.site && options.workload.files.empty()) {
    throw InputError("this view replays a history; give --site DIR, or --workload FILE");
  }
  if (options.site) files_ = find_site_files(*options.site);
  if (!options.workload.files.empty() || !files_.histories().empty()) {
    if (!options.now.empty()) {
      throw InputError(
          fmt::format("--now moves a capture, and this view replays a history; give --at {}",
                      printable(options.now)));
    }
    WorkloadOptions workload = options.workload;
    workload.site = options.site;
    simulation_ = std::make_unique<Simulation>(open_workload(workload, notify),
                                               Scenario{.policy = std::string(policy),
                                                        .version = options.slurm_version,
                                                        .settings = options.settings},
                                               options.execution);
  } else if (options.at.empty()) {
    idle_site_.site = read_site(files_, {Need::kIfPresent, Need::kIfPresent}, notify);
    read_other_schedulers(files_, idle_site_.site, notify);
    idle_policy_ = make_policy(
        policy, {idle_site_, options.execution, options.settings, options.slurm_version});
  } else {
    throw InputError(fmt::format("--at {}: {} has no history to replay; name one with --workload",
                                 options.at, files_.named.string()));
  }
  clock_ = LocalTime(workload().site.time_zone);
}

void ReplayedSite::run_to_moment() {
  if (!options_.at.empty()) return run_until(read_moment("--at", options_.at, clock_));
  if (!options_.now.empty()) return run_until(read_moment("--now", options_.now, clock_));
  if (!simulation_) return run_until(workload().site.captured_at.value_or(Instant{}));
  run_until(busiest_moment());
  options_.execution.notify(fmt::format(
      "this is the history's busiest moment, {}; --at TIME shows another", clock_.format(now_)));
}

void ReplayedSite::run_to_start_of(JobId job) {
  followed_ = job;
  if (options_.at.empty()) {
    while (!step()) continue;
    now_ = simulation_->now();
    return;
  }
  run_to_moment();
  const Instant submit = workload().jobs.submit[job];
  if (submit <= now_) return;
  throw InputError(fmt::format("job {} is not submitted until {}; give a later --at, or none",
                               job_label(workload().jobs, job), clock_.format(submit)));
}

JobId ReplayedSite::find_job(std::string_view id) const {
  const JobTable& jobs = workload().jobs;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    if (names_job(id, jobs, JobId{i})) return JobId{i};
  }
  throw InputError(
      simulation_ ? fmt::format("the history has no job {} that can run; try squeue", excerpt(id))
                  : fmt::format("{} has no history, so no job {}; name one with --workload",
                                files_.named.string(), excerpt(id)));
}

void ReplayedSite::run_until(Instant moment) {
  now_ = moment;
  if (!simulation_) return;
  while (!simulation_->done() && simulation_->loop().next_second() <= moment) step();
  const Instant first = workload().jobs.submit.front();
  if (moment < first) {
    options_.execution.notify(fmt::format("the history only begins at {}", clock_.format(first)));
  } else if (simulation_->done() && simulation_->now() < moment) {
    options_.execution.notify(
        fmt::format("the replay is over at {}", clock_.format(simulation_->now())));
  }
}

bool ReplayedSite::step() {
  for (const Run& run : simulation_->step()) {
    if (run.job == followed_) ended_runs_.push_back(run);
    if (run.ending == Ending::kRequeued) continue;
    past_.push_back({run.job, run.during, run.ending == Ending::kCompleted});
  }
  return followed_ && (!ended_runs_.empty() || simulation_->loop().has_started(*followed_));
}

/// It takes a run of its own, since a policy cannot go back.
Instant ReplayedSite::busiest_moment() const {
  Execution quiet = options_.execution;
  quiet.notify = say_nothing;
  Simulation trial(workload(), simulation_->scenario(), quiet);
  std::pair<std::size_t, std::size_t> most{};
  Instant moment = workload().jobs.submit.front();
  while (!trial.done()) {
    trial.step();
    const std::pair load(trial.loop().waiting(), trial.loop().running());
    if (load <= most) continue;
    most = load;
    moment = trial.now();
  }
  return moment;
}

}  // namespace fairwarp
