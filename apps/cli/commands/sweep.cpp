#include "apps/cli/commands/sweep.hpp"

#include <fmt/format.h>

#include <iostream>
#include <mutex>
#include <numeric>
#include <set>
#include <stdexcept>

#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/sweep/ensemble_sweep.hpp"
#include "apps/cli/sweep/job_array.hpp"
#include "apps/cli/sweep/sweep.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

void run_array_task(Sweep& sweep, const SweepOptions& options) {
  if (sweep.identity() != options.array_task) {
    throw InputError(
        "the workload or the scenarios are not those that were submitted; has a file changed, or "
        "does this node see other files?");
  }
  sweep.run(sweep.unfinished(JobArray::runs_of_this_task(sweep.size())));
}

/// Throws while an array is at work on the runs. Returns those that it has left undone.
std::vector<std::size_t> left_by(const JobArray& array, Sweep& sweep,
                                 std::span<const std::size_t> runs, const SweepOptions& options) {
  std::optional<std::string> job;
  try {
    job = array.queued_job();
  } catch (const InputError& error) {
    // The folder may have been carried away from the cluster.
    if (options.submit) throw;
    options.execution.notify(fmt::format("the job array is taken to have ended: {}", error.what()));
  }
  std::vector<std::size_t> left = sweep.unfinished(runs);
  if (left.empty()) return left;
  if (job) {
    throw std::runtime_error(fmt::format(
        "{} of {} runs have finished, and job {} is still in the queue; call again later",
        sweep.size() - left.size(), sweep.size(), *job));
  }
  options.execution.notify(
      fmt::format("the job array has ended with {} of these runs undone; see {}", left.size(),
                  array.logs().string()));
  return left;
}

void check_names(const ResultFolder& folder) {
  for (const char* name : {"runs.csv", "sweep.csv", "report.html"}) folder.check(name);
}

void report_sweep(std::span<const Variant> variants, const Table& runs, const SweepOptions& options,
                  ResultFolder& folder) {
  folder.create("runs.csv") << render(runs, TableFormat::kCsv);
  folder.create("sweep.csv") << render_comparison(variants, TableFormat::kCsv);
  folder.create("report.html") << comparison_report(variants);
  folder.commit();
  std::cout << render_comparison(variants, options.format);
  if (options.format == TableFormat::kText) {
    std::cout << fmt::format("\nWrote report.html, sweep.csv and runs.csv in {}\n",
                             options.out.string());
  }
}

void finish_sweep(Sweep& sweep, const SweepOptions& options) {
  const Notify& notify = options.execution.notify;
  std::vector<std::size_t> left(sweep.size());
  std::iota(left.begin(), left.end(), 0);
  left = sweep.unfinished(left);
  const JobArray array(options.out);
  if (!left.empty() && array.was_submitted()) left = left_by(array, sweep, left, options);
  sweep.validate(left);

  // Open from now on, to keep other sweeps out.
  ResultFolder folder(options.out, "sweep");
  check_names(folder);
  make_folder(options.out / "runs");
  if (left.size() < sweep.size()) {
    notify(fmt::format("{} of {} runs had finished, and are kept", sweep.size() - left.size(),
                       sweep.size()));
  }
  if (options.submit && !left.empty()) {
    notify(fmt::format("submitted {} runs as job {}; the same command gathers them once it ends",
                       left.size(), array.submit(left, sweep.identity())));
    return;
  }
  sweep.run(left);
  report_sweep(sweep.take_variants(), sweep.index(), options, folder);
}

void sweep_for_figures(const Workload& workload, std::span<const GridPoint> points,
                       const SweepOptions& options) {
  const std::size_t runs = points.size() * options.repeats;
  const auto too_many = [&](std::string_view obstacle) {
    return InputError(fmt::format("the sweep has {} runs, and the limit is {} {}", runs,
                                  kMostKeptRuns, obstacle));
  };
  if (options.submit) throw too_many("with --submit");
  ResultFolder folder(options.out, "sweep");
  check_names(folder);
  if (!options.is_figures_only) {
    options.execution.notify(
        fmt::format("a sweep of more than {} runs keeps only their figures, as --figures-only does",
                    kMostKeptRuns));
  }
  try {
    const std::vector<Variant> variants =
        sweep_as_ensemble(workload, points, options.repeats, options.execution);
    report_sweep(variants, figures_by_run(variants), options, folder);
  } catch (const NoEnsemble& obstacle) {
    if (!options.is_figures_only) throw too_many(obstacle.what());
    throw InputError(fmt::format("--figures-only does not work {}", obstacle.what()));
  }
}

}  // namespace

void run_sweep(SweepOptions options) {
  std::mutex mutex;
  std::set<std::string> said;
  const Notify say = options.execution.notify;
  const Notify& notify = options.execution.notify = [&](const Message& notice) {
    const std::scoped_lock lock(mutex);
    if (said.insert(notice.text()).second) say(notice);
  };

  std::vector<GridPoint> points =
      make_grid(options.scenario, options.varied, options.repeats, notify);
  std::vector<std::string> notices;
  Workload workload = open_workload(options.workload, logged(notify, notices));
  if (options.is_figures_only || points.size() * options.repeats > kMostKeptRuns) {
    return sweep_for_figures(workload, points, options);
  }
  Sweep sweep(std::move(workload), {.points = std::move(points),
                                    .repeats = options.repeats,
                                    .inputs = options.workload.files,
                                    .input_flags = input_flags(options.workload),
                                    .notices = std::move(notices),
                                    .out = options.out,
                                    .execution = options.execution});
  if (options.array_task.empty()) {
    finish_sweep(sweep, options);
  } else {
    run_array_task(sweep, options);
  }
}

}  // namespace fairwarp
