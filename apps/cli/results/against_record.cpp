#include "apps/cli/results/against_record.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/cli/results/record_run.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostRepeatedJobs = 20'000;
constexpr std::uint32_t kRepeats = 4;

/// Enough to change the order of events, and little beside the length of a job.
Duration slight_jitter(const JobTable& jobs) {
  std::vector<Duration> lengths = jobs.run_time;
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, median);
  return std::clamp(*median / 20, Duration{2}, Duration{30});
}

}  // namespace

bool is_what_if(const Scenario& scenario, const Site& site) {
  const bool knows_policy = site.has_settings || site.scheduler != "slurm";
  const bool is_other_release = !scenario.version.empty() && !site.version.empty() &&
                                !site.version.starts_with(scenario.version);
  return scenario.changes_anything() || is_other_release ||
         (knows_policy && scenario.policy != site.scheduler);
}

bool is_worth_repeating(const Workload& workload) {
  const JobTable& jobs = workload.jobs;
  return jobs.size() > 0 && jobs.size() <= kMostRepeatedJobs &&
         std::ranges::min(jobs.recorded_start) != kNever;
}

std::optional<ErrorSpread> spread_of_error(const Workload& workload, Scenario scenario,
                                           Execution execution) {
  if (scenario.jitter == Duration::zero()) scenario.jitter = slight_jitter(workload.jobs);
  tbb::task_arena arena(execution.threads > 0 ? static_cast<int>(execution.threads)
                                              : tbb::task_arena::automatic);
  // Every back end gives the same result.
  execution = {.backend = Backend::kCpu, .threads = 1, .notify = say_nothing};
  std::array<double, kRepeats> errors{};
  arena.execute([&] {
    tbb::parallel_for(0U, kRepeats, [&](std::uint32_t i) {
      Scenario own = scenario;
      own.seed += i + 1;
      Simulation simulation(workload, std::move(own), execution);
      const std::optional<RecordedFigures> recorded = record_run(simulation, {}).figures.recorded;
      errors[i] = recorded ? recorded->relative_difference() : kNoFigure;
    });
  });
  if (std::ranges::any_of(errors, [](double error) { return std::isnan(error); }))
    return std::nullopt;
  const auto [least, most] = std::ranges::minmax(errors);
  return ErrorSpread{kRepeats, scenario.jitter, least, most};
}

}  // namespace fairwarp
