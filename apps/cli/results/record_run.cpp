#include "apps/cli/results/record_run.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "apps/cli/output/jobs_csv.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/results/against_record.hpp"
#include "apps/cli/results/report/run_report.hpp"
#include "apps/cli/results/result_tables.hpp"
#include "apps/cli/results/summary.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/simulation/scenarios/job_match.hpp"

namespace fairwarp {

/// A run's folder while it fills.
class RunRecorder::Folder {
 public:
  Folder(const std::filesystem::path& path, const RecordOptions& options, const Scope& scope)
      : folder_(path, "run", options.replaces), load_(scope) {
    for (const std::filesystem::path& input : options.inputs) {
      if (std::error_code absent; equivalent(input, path / "jobs.csv", absent)) {
        throw InputError(fmt::format("{} is the workload, and would be lost; name another folder",
                                     input.string()));
      }
    }
    if (!options.is_brief) details_.emplace(folder_, scope);
    // All are made now, so that a name that is taken is found before the simulation.
    accounts_ = &folder_.create("accounts.csv");
    timeline_ = &folder_.create("timeline.csv");
    summary_ = &folder_.create("summary.json");
  }

  void add(const Run& run) {
    load_.add(run);
    if (!details_) return;
    details_->jobs_csv.write(run);
    details_->charts.add(run);
  }

  /// Completes `result`, which `summary` refers to.
  void commit(const Summary& summary, const RunRecorder& recorder, RunResult& result) {
    const std::string json = summary_json(summary);
    result.timeline = load_.rows();
    result.conditions = conditions_in(json);
    *summary_ << json;
    *accounts_ << accounts_csv(result.figures.accounts);
    *timeline_ << timeline_csv(result.timeline);
    if (details_)
      details_->page << details_->charts.html(summary, recorder.metrics_, recorder.fairshare_);
    folder_.commit();
  }

 private:
  struct Details {
    Details(ResultFolder& folder, const Scope& scope)
        : jobs_csv(scope, folder.create("jobs.csv")),
          page(folder.create("report.html")),
          charts(scope) {}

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
struct RunRecorder::ChosenJobs {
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

RunRecorder::RunRecorder(const Simulation& simulation, RecordOptions options)
    : simulation_(simulation),
      options_(std::move(options)),
      scope_(simulation.workload()),
      accounts_(simulation.workload()),
      metrics_(scope_, accounts_),
      targets_(scope_, simulation.policy().share_targets()),
      fairshare_(scope_, accounts_) {
  for (const std::string& conditions : simulation.scenario().groups)
    groups_.emplace_back(conditions, scope_, accounts_);
  if (options_.out) folder_ = std::make_unique<Folder>(*options_.out, options_, scope_);
}

RunRecorder::~RunRecorder() = default;

void RunRecorder::add(const Run& run) {
  metrics_.add(run);
  targets_.add(run);
  for (ChosenJobs& group : groups_) {
    if (group.has[index(run.job)]) group.metrics.add(run);
  }
  if (folder_) folder_->add(run);
}

RunResult RunRecorder::finish() {
  const Workload& workload = simulation_.workload();
  RunResult result{.figures = metrics_.figures(),
                   .jobs = workload.jobs.size(),
                   .workload_digest = digest_of(workload.jobs),
                   .time_zone = workload.site.time_zone,
                   .machine = simulation_.machine()};
  result.figures.targets = targets_.figures();
  result.figures.energy = simulation_.energy();
  for (const ChosenJobs& group : groups_) {
    result.figures.chosen.emplace_back(group.metrics.figures().all).name = group.name;
  }
  if (std::optional<RecordedFigures>& recorded = result.figures.recorded) {
    recorded->is_effect = is_what_if(simulation_.scenario(), workload.site);
    if (options_.complete_recorded) options_.complete_recorded(*recorded);
  }
  if (folder_) std::exchange(folder_, nullptr)->commit(summary(result), *this, result);
  return result;
}

Summary RunRecorder::summary(const RunResult& result) const {
  Summary summary{options_.inputs, options_.input_flags, simulation_, result};
  if (options_.notices != nullptr) summary.notices = *options_.notices;
  return summary;
}

std::string RunRecorder::report(RunResult result, const std::deque<Run>& runs) const {
  LoadTimeline load(scope_);
  report::RunReport charts(scope_);
  for (const Run& run : runs) {
    load.add(run);
    charts.add(run);
  }
  result.timeline = load.rows();
  result.conditions = conditions_in(summary_json(summary(result)));
  return charts.html(summary(result), metrics_, fairshare_);
}

RunResult record_run(Simulation& simulation, const RecordOptions& options) {
  RunRecorder recorder(simulation, options);
  const bool has_report = options.out && !options.is_brief;
  while (!simulation.done()) {
    for (const Run& run : simulation.step()) recorder.add(run);
    if (has_report) recorder.watch();
  }
  return recorder.finish();
}

}  // namespace fairwarp
