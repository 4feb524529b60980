#include "apps/cli/results/record_run.hpp"

#include <fmt/format.h>

#include <bit>

#include "apps/cli/output/jobs_csv.hpp"
#include "apps/cli/output/progress.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/results/against_record.hpp"
#include "apps/cli/results/report/run_report.hpp"
#include "apps/cli/results/result_tables.hpp"
#include "apps/cli/results/summary.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/metrics/metrics.hpp"
#include "scheduler/metrics/target_shares.hpp"
#include "scheduler/simulation/scenarios/job_match.hpp"

namespace fairwarp {
namespace {

/// A run's folder while it fills.
class RunFolder {
 public:
  RunFolder(const std::filesystem::path& path, const RecordOptions& options, const Scope& scope,
            const ActiveAccounts& accounts)
      : folder_(path, "run", options.replaces), load_(scope) {
    for (const std::filesystem::path& input : options.inputs) {
      if (std::error_code absent; equivalent(input, path / "jobs.csv", absent)) {
        throw InputError(fmt::format("{} is the workload, and would be lost; name another folder",
                                     input.string()));
      }
    }
    if (!options.is_brief) details_.emplace(folder_, scope, accounts);
    // All are made now, so that a name that is taken is found before the simulation.
    accounts_ = &folder_.create("accounts.csv");
    timeline_ = &folder_.create("timeline.csv");
    summary_ = &folder_.create("summary.json");
  }

  void add(std::span<const Run> runs, const Simulation& simulation) {
    for (const Run& run : runs) load_.add(run);
    if (!details_) return;
    for (const Run& run : runs) {
      details_->jobs_csv.write(run);
      details_->charts.add(run);
    }
    details_->charts.watch(simulation.policy(), simulation.now());
  }

  /// Completes `result`, which `summary` refers to.
  void commit(const Summary& summary, const Metrics& metrics, RunResult& result) {
    const std::string json = summary_json(summary);
    result.timeline = load_.rows();
    result.conditions = conditions_in(json);
    *summary_ << json;
    *accounts_ << accounts_csv(result.figures.accounts);
    *timeline_ << timeline_csv(result.timeline);
    if (details_) details_->page << details_->charts.html(summary, metrics);
    folder_.commit();
  }

 private:
  struct Details {
    Details(ResultFolder& folder, const Scope& scope, const ActiveAccounts& accounts)
        : jobs_csv(scope, folder.create("jobs.csv")),
          page(folder.create("report.html")),
          charts(scope, accounts) {}

    JobsCsv jobs_csv;
    std::ostream& page;
    report::RunReport charts;
  };

  ResultFolder folder_;
  LoadTimeline load_;
  std::optional<Details> details_;
  std::ostream* accounts_;
  std::ostream* timeline_;
  std::ostream* summary_;
};

/// The figures of the jobs that meet some conditions.
struct ChosenJobs {
  ChosenJobs(const std::string& conditions, const Scope& scope, const ActiveAccounts& accounts)
      : name(conditions), has(scope.jobs().size()), metrics(scope, accounts) {
    const LocalTime clock(scope.workload().site.time_zone);
    for (const JobId job : matching_jobs(scope.workload(), read_conditions(conditions, clock)))
      has[index(job)] = true;
  }

  std::string name;
  std::vector<bool> has;
  Metrics metrics;
};

}  // namespace

std::string digest_of(const JobTable& jobs) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t digest = 0;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    std::uint64_t row = jobs.procs[job];
    for (const std::int64_t field :
         {jobs.number[job], epoch_seconds(jobs.submit[job]), jobs.run_time[job].count()}) {
      row = row * kOddMultiplier + static_cast<std::uint64_t>(field);
    }
    digest = (std::rotl(digest, 23) ^ row) * kOddMultiplier;
  }
  return fmt::format("{:016x}", digest);
}

RunResult record_run(Simulation& simulation, const RecordOptions& options) {
  const Workload& workload = simulation.workload();
  const Scope scope(workload);
  const ActiveAccounts accounts(workload);
  Metrics metrics(scope, accounts);
  TargetShares targets(scope, simulation.policy().share_targets());
  std::vector<ChosenJobs> groups;
  for (const std::string& conditions : simulation.scenario().groups)
    groups.emplace_back(conditions, scope, accounts);
  std::optional<RunFolder> folder;
  if (options.out) folder.emplace(*options.out, options, scope, accounts);
  std::optional<Progress> progress;
  if (options.shows_progress) progress.emplace(workload.jobs.size());

  while (!simulation.done()) {
    const std::span<const Run> runs = simulation.step();
    for (const Run& run : runs) {
      metrics.add(run);
      targets.add(run);
      for (ChosenJobs& group : groups) {
        if (group.has[index(run.job)]) group.metrics.add(run);
      }
    }
    if (folder) folder->add(runs, simulation);
    if (progress) progress->show(simulation.finished());
  }

  RunResult result{.figures = metrics.figures(),
                   .jobs = workload.jobs.size(),
                   .workload_digest = digest_of(workload.jobs),
                   .time_zone = workload.site.time_zone,
                   .machine = simulation.machine()};
  result.figures.targets = targets.figures();
  result.figures.energy = simulation.energy();
  for (const ChosenJobs& group : groups) {
    result.figures.chosen.emplace_back(group.metrics.figures().all).name = group.name;
  }
  if (std::optional<RecordedFigures>& recorded = result.figures.recorded) {
    recorded->is_effect = is_what_if(simulation.scenario(), workload.site);
    if (options.complete_recorded) options.complete_recorded(*recorded);
  }
  if (folder) {
    Summary summary{options.inputs, options.input_flags, simulation, result};
    if (options.notices != nullptr) summary.notices = *options.notices;
    folder->commit(summary, metrics, result);
  }
  return result;
}

}  // namespace fairwarp
