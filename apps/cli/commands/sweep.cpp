#include "apps/cli/commands/sweep.hpp"

#include <fmt/format.h>

#include <iostream>

#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/sweep/ensemble_sweep.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

/// The limits leave out a baseline that was added to the grid.
std::size_t runs_asked_for(std::span<const GridPoint> points, const SweepOptions& options) {
  const bool has_added = !options.varied.empty() && points.front().coordinates.empty();
  return (points.size() - (has_added ? 1 : 0)) * options.repeats;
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

void sweep_for_figures(const Workload& workload, std::span<const GridPoint> points,
                       const SweepOptions& options, bool is_figures_only, SweepRunner& runner) {
  const std::size_t runs = runs_asked_for(points, options);
  const auto too_many = [&](std::string_view obstacle) {
    return InputError(fmt::format("the sweep has {} runs, and the limit is {} {}", runs,
                                  kMostKeptRuns, obstacle));
  };
  if (options.submit) throw too_many("with --submit");
  ResultFolder& folder = runner.result_folder();
  if (!is_figures_only) {
    options.execution.notify(
        fmt::format("a sweep of more than {} runs keeps only their figures, as --figures-only does",
                    kMostKeptRuns));
  }
  try {
    const std::vector<Variant> variants =
        sweep_as_ensemble(workload, points, options.repeats, options.execution);
    report_sweep(variants, figures_by_run(variants), options, folder);
  } catch (const NoEnsemble& obstacle) {
    if (!is_figures_only) throw too_many(obstacle.what());
    throw InputError(fmt::format("--figures-only does not work {}", obstacle.what()));
  }
}

}  // namespace

void run_sweep(SweepOptions options, bool is_figures_only) {
  const Notify& notify = options.execution.notify = once_each(options.execution.notify);
  SweepRunner runner(options, "sweep", {"runs.csv", "sweep.csv", "report.html"});
  std::vector<GridPoint> points =
      make_grid(options.scenario, options.varied, options.repeats, notify);
  std::vector<std::string> notices;
  Workload workload = open_workload(options.workload, logged(notify, notices));
  if (is_figures_only || runs_asked_for(points, options) > kMostKeptRuns) {
    return sweep_for_figures(workload, points, options, is_figures_only, runner);
  }
  Sweep sweep(std::move(workload), {.points = std::move(points),
                                    .repeats = options.repeats,
                                    .inputs = options.workload.files,
                                    .input_flags = input_flags(options.workload),
                                    .notices = std::move(notices),
                                    .out = options.out,
                                    .execution = options.execution});
  if (!runner.finish(sweep)) return;
  report_sweep(sweep.take_variants(), sweep.index(), options, runner.result_folder());
}

}  // namespace fairwarp
