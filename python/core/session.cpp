#include "python/core/session.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <vector>

#include "apps/cli/flags/simulate.hpp"
#include "apps/cli/sweep/fingerprint.hpp"

namespace fairwarp::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Ctrl-C and the progress line wait for about so long.
constexpr std::chrono::milliseconds kSlice{50};
/// A look at the clock costs a tenth of a quick step.
constexpr std::uint64_t kStepsPerLook = 16;

std::string as_it_is(std::string_view text) {
  return std::string(text);
}

}  // namespace

SharedWorkload::SharedWorkload(std::span<const std::string> arguments)
    : read(read_simulate_flags(arguments, {}).workload, notices.collector()) {}

Session::Session(std::span<const std::string> arguments, const SharedWorkload* shared,
                 Options options)
    : run_(read_simulate_flags(arguments, notices_.collector()),
           shared != nullptr ? &shared->read : nullptr,
           options.has_order_function
               ? OrderFunction([this](auto jobs, auto values) { (*order_)(jobs, values); })
               : nullptr),
      keeps_runs_(options.keeps_runs),
      watches_fairshare_(options.keeps_runs || run_.recording().out) {
  notices_.tell_of_skipped(simulation().workload());
  if (options.has_columns) run_.recording().inputs = {"columns"};
  recorder();
}

bool Session::advance(Goal goal, const OrderFunction& order) {
  order_ = &order;
  Simulation& simulation = run_.simulation();
  const Clock::time_point end_of_slice = Clock::now() + kSlice;
  while (!simulation.done() && steps_ < goal.steps &&
         (goal.until == kNever || simulation.loop().next_second() <= goal.until)) {
    for (const Run& run : simulation.step()) {
      if (recorder_) recorder_->add(run);
      if (keeps_runs_) runs_.push_back(run);
    }
    if (recorder_ && watches_fairshare_) recorder_->watch();
    if (++steps_ % kStepsPerLook == 0 && Clock::now() > end_of_slice) return false;
  }
  return true;
}

std::int64_t Session::submit(const NewJob& job) {
  watches_fairshare_ = false;
  result_.reset();
  rows_.reset();
  recorder_.reset();
  return run_.simulation().submit(job, run_.notify());
}

std::vector<std::string> Session::scenario_facts() {
  return ScenarioFacts().of(simulation().scenario(),
                            LocalTime(simulation().workload().site.time_zone));
}

RunRecorder& Session::recorder() {
  if (recorder_) return *recorder_;
  RunRecorder& made = recorder_.emplace(run_.simulation(), run_.recording());
  for (const Run& run : runs_) made.add(run);
  return made;
}

const RunResult& Session::result() {
  return result_ ? *result_ : result_.emplace(recorder().finish());
}

std::string Session::summary() {
  const std::scoped_lock lock(reading_);
  return summary_json(recorder().summary(result()));
}

std::string Session::report() {
  const std::scoped_lock lock(reading_);
  return recorder().report(result(), runs_);
}

template <class Runs>
JobColumns Session::columns_of(const Runs& runs) {
  const std::scoped_lock lock(reading_);
  const JobRows& rows = rows_ ? *rows_ : rows_.emplace(recorder().scope(), as_it_is);
  JobColumns columns;
  for (JobColumns::Values& column : columns.columns()) column.numbers.reserve(runs.size());
  for (const Run& run : runs) rows.fill(run, columns);
  return columns;
}

JobColumns Session::ended() {
  return columns_of(runs_);
}

JobColumns Session::running() {
  std::vector<Run> runs;
  simulation().loop().for_each_running([&](const Run& run) { runs.push_back(run); });
  std::ranges::sort(runs, {}, [](const Run& run) { return std::tuple(run.during.begin, run.job); });
  return columns_of(runs);
}

JobColumns Session::waiting() {
  return columns_of(simulation().loop().waiting_runs());
}

}  // namespace fairwarp::python
