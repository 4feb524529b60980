#include "apps/cli/commands/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <utility>

#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/output/notice_log.hpp"
#include "apps/cli/tune/search.hpp"
#include "apps/cli/tune/site_lines.hpp"
#include "apps/cli/tune/tune_report.hpp"
#include "scheduler/simulation/starting_state.hpp"

namespace fairwarp {
namespace {

/// The best trial is partly the luckiest, so a few are run again before one is chosen.
constexpr std::size_t kFinalists = 5;
constexpr std::uint32_t kRepeatsOfFinalists = 4;

Goal goal_of(const TuneOptions& options) {
  if (options.minimized.empty() && options.maximized.empty()) {
    throw InputError("name the goal, such as --minimize mean_wait_s");
  }
  Goal goal{TunedFigure(options.minimized + options.maximized), options.minimized.empty()};
  for (const std::string& text : options.constraints) goal.constraints.emplace_back(text);
  return goal;
}

std::vector<ScenarioLine> todays_lines(const TuneOptions& options) {
  std::vector<ScenarioLine> lines = flag_lines(options.scenario);
  for (const auto& file : options.scenario.files)
    add_scenario_file(lines, file, options.execution.notify);
  check_scenario(lines);
  return lines;
}

class Tuner {
 public:
  explicit Tuner(const TuneOptions& options)
      : options_(options),
        goal_(goal_of(options)),
        space_(options.varied, todays_lines(options)),
        runner_(options, "tuning", {"best.txt", "trials.csv", "comparison.csv", "report.html"}),
        workload_(open_workload(options.workload, logged(options.execution.notify, notices_))),
        clock_(workload_.site.time_zone),
        today_(make_scenario(space_.today().lines, clock_, workload_.site.scheduler)),
        split_(split_of_jobs()) {}

  void run() {
    if (!search() || !choose_winner() || !test_winner()) return;
    tuning_.split = clock_.format(split_);
    tuning_.site_lines = site_lines(space_.changes_of(tuning_.winner), today_, workload_.site);
    const Verdict verdict(tuning_);
    ResultFolder& folder = runner_.result_folder();
    folder.create("trials.csv") << render(trials_table(tuning_), TableFormat::kCsv);
    folder.create("comparison.csv") << render_comparison(tuning_.tested, TableFormat::kCsv);
    folder.create("report.html") << tuning_report(tuning_, verdict);
    folder.create("best.txt") << best_scenario(tuning_, verdict);
    folder.commit();
    std::cout << render_tuning(tuning_, verdict, options_.format);
    if (options_.format == TableFormat::kText) {
      std::cout << fmt::format("\nWrote report.html, best.txt and the tables in {}\n",
                               options_.out.string());
    }
  }

 private:
  enum class Part : std::uint8_t { kEarlier, kLater };

  Instant split_of_jobs() const {
    const std::vector<Instant>& all = workload_.jobs.submit;
    const Instant begin = today_.from.value_or(
        workload_.record && workload_.record->begin ? *workload_.record->begin : Instant{});
    const std::span<const Instant> submits(
        std::ranges::lower_bound(all, begin),
        std::ranges::lower_bound(all, std::max(begin, today_.until.value_or(kNever))));
    if (submits.empty() || submits.front() == submits.back()) {
      throw InputError(
          "the workload has no earlier and later jobs to search and to test on; give a longer one");
    }
    if (options_.split.empty())
      return std::max(submits[2 * submits.size() / 3], submits.front() + Duration{1});
    const Instant split = read_moment("--split", options_.split, clock_);
    if (submits.front() < split && split <= submits.back()) return split;
    throw InputError(fmt::format("--split {}: the jobs are submitted from {} to {}", options_.split,
                                 clock_.format(submits.front()), clock_.format(submits.back())));
  }

  /// Empty if the runs are left to a job array.
  std::vector<Variant> run_points(std::vector<GridPoint> points, Part part, std::uint32_t repeats) {
    Workload workload = workload_;
    std::vector<ScenarioLine> lines;
    const std::string split = std::to_string(epoch_seconds(split_));
    if (part == Part::kEarlier) {
      lines.push_back({"until", split});
    } else if (std::ranges::min(workload.jobs.recorded_start) != kNever) {
      lines.push_back({"from", split});
    } else {
      keep_jobs_submitted(workload, {split_, kNever}, "submitted_before_split");
    }
    for (const std::string& group : goal_.groups()) lines.push_back({"group", group});
    for (GridPoint& point : points)
      point.lines.insert(point.lines.end(), lines.begin(), lines.end());
    Sweep sweep(std::move(workload), {.points = std::move(points),
                                      .repeats = repeats,
                                      .inputs = options_.workload.files,
                                      .input_flags = input_flags(options_.workload),
                                      .notices = notices_,
                                      .out = options_.out,
                                      .is_brief = part == Part::kEarlier,
                                      .execution = options_.execution});
    return runner_.finish(sweep) ? sweep.take_variants() : std::vector<Variant>();
  }

  Trial trial_of(GridPoint point, const Variant& result, const Variant& today) const {
    Trial trial{std::move(point), goal_.score(result, today), {goal_.figure.mean(result)}};
    for (const Constraint& each : goal_.constraints)
      trial.figures.push_back(each.figure.mean(result));
    return trial;
  }

  bool search() {
    const Search search(space_.axes().size(), goal_.constraints.size() + 1, options_.trials,
                        today_.seed);
    std::vector<Trial>& trials = tuning_.trials;
    std::map<std::string, std::size_t> tried;
    const auto score_of = [&](std::span<const double> place) {
      const auto known = tried.find(space_.point_at(place).label);
      return known == tried.end() ? nullptr : &trials[known->second].score;
    };
    Variant today;
    for (std::uint32_t generation = 0; generation < search.generations(); ++generation) {
      std::vector<GridPoint> points;
      for (const Search::Place& place : search.places_of(generation, score_of)) {
        GridPoint point = space_.point_at(place);
        if (tried.try_emplace(point.label, tried.size()).second) points.push_back(std::move(point));
      }
      if (points.empty()) continue;
      if (generation == 0) points.push_back(space_.today());
      const std::vector<Variant> results = run_points(points, Part::kEarlier, 1);
      if (results.empty()) return false;
      if (generation == 0) {
        goal_.check_figures(today = results.back());
        tuning_.today = trial_of(points.back(), today, today);
        points.pop_back();
      }
      for (std::size_t i = 0; i < points.size(); ++i)
        trials.push_back(trial_of(points[i], results[i], today));
    }
    return true;
  }

  bool choose_winner() {
    std::vector<Trial> best = tuning_.trials;
    std::ranges::stable_sort(best, std::less{}, &Trial::score);
    std::vector points{space_.today()};
    for (std::size_t i = 0; i < std::min(best.size(), kFinalists); ++i)
      points.push_back(best[i].point);
    const std::vector<Variant> results = run_points(points, Part::kEarlier, kRepeatsOfFinalists);
    if (results.empty()) return false;
    const auto winner = std::ranges::min_element(
        results.begin() + 1, results.end(), std::less{},
        [&](const Variant& each) { return goal_.score(each, results.front()); });
    tuning_.winner = points[winner - results.begin()];
    return true;
  }

  bool test_winner() {
    tuning_.tested = run_points({space_.today(), {"winner", tuning_.winner.lines}}, Part::kLater,
                                options_.repeats);
    if (tuning_.tested.empty()) return false;
    goal_.check_figures(tuning_.tested.front());
    return true;
  }

  const TuneOptions& options_;
  Goal goal_;
  SearchSpace space_;
  SweepRunner runner_;
  std::vector<std::string> notices_;
  Workload workload_;
  LocalTime clock_;
  Scenario today_;
  Instant split_;
  Tuning tuning_{goal_, space_};
};

}  // namespace

void run_tune(TuneOptions options) {
  options.execution.notify = once_each(options.execution.notify);
  Tuner(options).run();
}

}  // namespace fairwarp
