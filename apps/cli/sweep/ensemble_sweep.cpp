#include "apps/cli/sweep/ensemble_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "apps/cli/results/record_run.hpp"
#include "kernels/core/workers.hpp"
#include "scheduler/classic/ensemble/builder.hpp"
#include "scheduler/metrics/scope.hpp"

namespace fairwarp {
namespace {

/// The jobs of the workloads in one ensemble, which take about 80 bytes each.
constexpr std::size_t kResidentJobs = 4'000'000;

/// The points that differ only in their order and their policy, and so share their workloads.
using Family = std::vector<std::size_t>;

/// What the figures of a family's members need from the workload of one repeat.
struct SharedFigures {
  /// With all that those members have in common.
  RunResult result;
  double cpus = 0;
  std::uint32_t node_cpus = 0;

  SharedFigures() = default;
  explicit SharedFigures(const Workload& workload)
      : result{.has_few_figures = true,
               .jobs = workload.jobs.size(),
               .workload_digest = digest_of(workload.jobs),
               .time_zone = workload.site.time_zone},
        node_cpus(workload.site.nodes.kinds.front().cpus) {
    const Scope scope(workload);
    cpus = scope.cpus();
    result.figures.span.begin = scope.begin();
  }

  RunResult result_of(const MemberFigures& member) const {
    RunResult own = result;
    Figures& figures = own.figures;
    figures.all.runs = member.measured_jobs;
    const auto runs = static_cast<double>(member.measured_jobs);
    figures.span.end = member.last_end;
    figures.all.wait.mean_s = ratio(in_seconds(member.total_wait), runs);
    if (runs > 0) figures.all.wait.max_s = in_seconds(member.longest_wait);
    figures.all.mean_bounded_slowdown = ratio(member.total_slowdown, runs);
    figures.utilization = ratio(static_cast<double>(member.node_seconds) * node_cpus,
                                in_seconds(figures.span.end - figures.span.begin) * cpus);
    return own;
  }
};

class EnsembleSweep {
 public:
  EnsembleSweep(const Workload& workload, std::span<const GridPoint> points, std::uint32_t repeats,
                const Execution& execution)
      : workload_(workload),
        clock_(workload.site.time_zone),
        points_(points),
        repeats_(repeats),
        execution_(execution) {
    std::map<std::vector<std::string>, std::size_t> family_of;
    for (const GridPoint& point : points) {
      Scenario scenario =
          make_scenario(lines_of_run(point, 0, repeats, clock_), clock_, workload.site.scheduler);
      const std::string policy = std::exchange(scenario.policy, {});
      if (policy != "fcfs" && policy != "easy")
        throw NoEnsemble("under " + policy + "; try --policy easy or fcfs");
      if (scenario.power != PowerSettings{}) throw NoEnsemble("with settings of power");
      if (!scenario.groups.empty()) throw NoEnsemble("with --group");
      options_.push_back({std::exchange(scenario.order, {}), policy == "easy"});
      const auto [known, is_new] =
          family_of.try_emplace(scenario_file_lines(scenario), families_.size());
      if (is_new) families_.emplace_back();
      families_[known->second].push_back(variants_.size());
      variants_.push_back({point.label, std::vector<RunResult>(repeats), point.coordinates});
    }
  }

  std::vector<Variant> run() {
    const std::size_t workloads = families_.size() * repeats_;
    const std::size_t at_once = std::max<std::size_t>(thread_count(execution_.threads),
                                                      kResidentJobs / (workload_.jobs.size() + 1));
    for (std::size_t first = 0; first < workloads; first += at_once) {
      std::vector<FamilyRepeat> parts;
      for (std::size_t i = first; i < std::min(workloads, first + at_once); ++i) {
        parts.push_back({&families_[i / repeats_], static_cast<std::uint32_t>(i % repeats_)});
      }
      run_together(parts);
    }
    return std::move(variants_);
  }

 private:
  /// One repeat of a family, whose members are neighbours in an ensemble.
  struct FamilyRepeat {
    const Family* family;
    std::uint32_t repeat;
    SharedFigures shared;
    std::size_t first_member = 0;
    std::exception_ptr failure;
  };

  Simulation open(std::size_t point, std::uint32_t repeat) const {
    return open_simulation(workload_, lines_of_run(points_[point], repeat, repeats_, clock_),
                           {.backend = Backend::kCpu, .threads = 1, .notify = execution_.notify});
  }

  /// A member knows only that it failed. The same run by itself says why.
  [[noreturn]] void explain_failure(std::size_t point, std::uint32_t repeat) const {
    try {
      for (Simulation simulation = open(point, repeat); !simulation.done();) simulation.step();
    } catch (const InputError& error) {
      throw error_in(points_[point], error);
    }
    throw std::logic_error("a run fails only as a member of an ensemble");
  }

  void add(FamilyRepeat& part, Ensemble& ensemble, std::mutex& turn) const {
    std::size_t point = part.family->front();
    try {
      const Simulation simulation = open(point, part.repeat);
      if (!classic::fits_ensemble(simulation.workload()))
        throw NoEnsemble("with outages, such as those of --failures");
      part.shared = SharedFigures(simulation.workload());
      part.shared.result.machine = simulation.machine();
      const std::scoped_lock lock(turn);
      part.first_member = ensemble.members.size();
      classic::EnsembleBuilder builder(simulation.workload(), ensemble, simulation.scenario());
      for (const std::size_t each : *part.family) {
        point = each;
        builder.add_member(options_[point]);
      }
    } catch (const InputError&) {
      explain_failure(point, part.repeat);
    }
  }

  void run_together(std::span<FamilyRepeat> parts) {
    Ensemble ensemble;
    std::mutex turn;
    Workers(execution_.threads).run(parts.size(), [&](std::size_t i) {
      try {
        add(parts[i], ensemble, turn);
      } catch (...) {
        parts[i].failure = std::current_exception();
      }
    });
    for (const FamilyRepeat& part : parts) {
      if (part.failure) std::rethrow_exception(part.failure);
    }

    const EnsembleResults results = run_ensemble(execution_, ensemble);
    for (const FamilyRepeat& part : parts) {
      const MemberFigures* member = &results.figures[part.first_member];
      for (const std::size_t point : *part.family) {
        if (member->is_valid == 0) explain_failure(point, part.repeat);
        variants_[point].repeats[part.repeat] = part.shared.result_of(*member++);
      }
    }
  }

  const Workload& workload_;
  LocalTime clock_;
  std::span<const GridPoint> points_;
  std::uint32_t repeats_;
  const Execution& execution_;
  std::vector<Family> families_;
  // By point.
  std::vector<classic::MemberOptions> options_;
  std::vector<Variant> variants_;
};

}  // namespace

std::vector<Variant> sweep_as_ensemble(const Workload& workload, std::span<const GridPoint> points,
                                       std::uint32_t repeats, const Execution& execution) {
  return EnsembleSweep(workload, points, repeats, execution).run();
}

Table figures_by_run(std::span<const Variant> variants) {
  const auto cell = [](double figure) { return std::isnan(figure) ? Table::Cell{} : figure; };
  Table table{
      {"label", "repeat", "mean_wait_s", "max_wait_s", "mean_bounded_slowdown", "utilization"}};
  for (const Variant& variant : variants) {
    for (std::int64_t repeat = 1; const RunResult& result : variant.repeats) {
      const GroupFigures& all = result.figures.all;
      table.rows.push_back({variant.label, repeat++, cell(all.wait.mean_s), cell(all.wait.max_s),
                            cell(all.mean_bounded_slowdown), cell(result.figures.utilization)});
    }
  }
  return table;
}

}  // namespace fairwarp
