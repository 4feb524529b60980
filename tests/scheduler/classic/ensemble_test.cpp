#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "scheduler/classic/ensemble/builder.hpp"
#include "scheduler/classic/ensemble/compiled_order.hpp"
#include "scheduler/metrics/metrics.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::testing {
namespace {

using classic::EnsembleBuilder;

/// Some jobs are held, some are cancelled, and all have a recorded start.
Workload eventful_workload(std::uint64_t seed) {
  Workload workload = random_workload(seed, 12, 60);
  JobTable& jobs = workload.jobs;
  AssociationTree& tree = workload.site.associations;
  const AssocId account = tree.add_account("lab", kRootAssoc, 2);
  const std::array users{tree.add_user("a", account, 1), tree.add_user("b", account, 3),
                         tree.add_user("c", kRootAssoc, 1), tree.add_user("d", kRootAssoc, 1),
                         tree.add_user("e", account, 1)};
  for (std::uint32_t row = 0; row < jobs.size(); ++row) {
    const JobId job{row};
    jobs.assoc[job] = users[row * row % users.size()];
    if (row % 5 == 1) jobs.eligible[job] += Duration{40};
    jobs.recorded_start[job] = jobs.eligible[job] + Duration{row % 4 == 0 ? 0 : 100'000};
    if (row % 7 == 3) jobs.set_details(job, {.cancel = jobs.eligible[job] + Duration{90}});
  }
  return workload;
}

void expect_as_simulated(const Workload& workload, const Scenario& scenario) {
  Simulation simulation(workload, scenario, {.backend = Backend::kReference});
  // The member is not the first, so that it shows any index that should be counted from its own.
  Ensemble ensemble{.keeps_schedules = true};
  EnsembleBuilder(workload, ensemble).add_member({"-nodes"});
  EnsembleBuilder(simulation.workload(), ensemble, scenario)
      .add_member({scenario.order, scenario.policy == "easy"});
  const EnsembleResults results = run_ensemble({.verify = true}, ensemble);

  const Scope scope(simulation.workload());
  const ActiveAccounts accounts(simulation.workload());
  Metrics metrics(scope, accounts);
  std::vector<Instant> expected(simulation.workload().jobs.size());
  while (!simulation.done()) {
    for (const Run& run : simulation.step()) {
      metrics.add(run);
      expected[index(run.job)] = scope.clipped(run.during).begin;
    }
  }
  std::vector<Instant> starts(expected.size());
  for (const auto [start, job] : results.schedule(1)) starts[job] = start;
  EXPECT_EQ(starts, expected);

  const Figures figures = metrics.figures();
  const MemberFigures& member = results.figures[1];
  EXPECT_EQ(member.measured_jobs, figures.all.runs);
  const auto runs = static_cast<double>(figures.all.runs);
  EXPECT_EQ(in_seconds(member.total_wait) / runs, figures.all.wait.mean_s);
  EXPECT_EQ(in_seconds(member.longest_wait), figures.all.wait.max_s);
  EXPECT_EQ(member.total_slowdown / runs, figures.all.mean_bounded_slowdown);
  EXPECT_EQ(static_cast<double>(member.node_seconds) / 3600, figures.all.cpu_hours);
  EXPECT_EQ(member.last_end, figures.span.end);
}

TEST(EnsembleMember, GivesTheScheduleAndFiguresOfItsSimulation) {
  const std::vector<std::string> orders{"", "-limit", "(wait / limit)^3 * nodes",
                                        "wait > 50 ? now - submit : -log(limit) * procs",
                                        "sin(wait) + nodes"};
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const Workload workload = eventful_workload(seed);
    Scenario scenario{.policy = seed % 4 == 0 ? "fcfs" : "easy",
                      .order = orders[seed % orders.size()]};
    if (seed % 3 == 1) scenario.jitter = Duration{20};
    if (seed % 3 == 2) scenario.from = workload.jobs.submit[JobId{12}] + Duration{1};
    expect_as_simulated(workload, scenario);
  }
}

TEST(EnsembleMember, HasTheFairshareOfItsSimulation) {
  const std::array orders{"1000 * fairshare + wait / 10", "fairshare^2 / limit",
                          "wait * log(fairshare)"};
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const Workload workload = eventful_workload(seed);
    Scenario scenario{.policy = "easy",
                      .settings = {{"PriorityCalcPeriod", "1"},
                                   {"PriorityDecayHalfLife", "5"},
                                   {"account.lab.Fairshare", "5"}},
                      .order = orders[seed % orders.size()]};
    expect_as_simulated(workload, scenario);
    for (const char* const policy : {"easy", "conservative"}) {
      scenario.policy = policy;
      for (Simulation verified(workload, scenario, {.verify = true}); !verified.done();)
        verified.step();
    }
  }
}

TEST(EnsembleMember, CountsTheWaitOfARunningJobThatAWarmStartHasNoRoomFor) {
  Workload workload = workload_of(2, {{0, 2, 100, 100}, {1, 2, 100, 100}, {60, 1, 9, 9}});
  std::ranges::copy(workload.jobs.submit, workload.jobs.recorded_start.begin());
  expect_as_simulated(workload, {.policy = "easy", .from = at_second(50)});
}

TEST(EnsembleMember, TakesAWindowAndAMachineOfItsOwn) {
  const Workload workload = workload_of(
      4, {{0, 1, 9, 9}, {10, 2, 8, 8}, {11, 1, 7, 7}, {12, 1, 2, 2}, {13, 3, 1, 1}, {20, 1, 1, 1}});
  Ensemble ensemble{.keeps_schedules = true};
  EnsembleBuilder(workload, ensemble)
      .add_member({.order = "-limit", .nodes = 2, .arrivals = {at_second(10), at_second(20)}});
  EXPECT_TRUE(std::ranges::equal(
      run_ensemble({}, ensemble).schedule(0),
      std::vector<ScheduledJob>{{at_second(10), 0}, {at_second(18), 2}, {at_second(18), 1}}));
}

TEST(CompiledOrder, LeavesToTheHostOnlyTheCallsThatChangeWithTime) {
  const Workload workload = workload_of(1, {{0, 1, 1, 1}});
  const auto calls_host = [&](const char* formula) {
    const classic::CompiledOrder order(classic::FormulaOrder(workload, formula).terms());
    return std::ranges::any_of(order.program, needs_host, &Instruction::operation);
  };
  EXPECT_FALSE(calls_host("(wait / limit)^3 * log2(nodes + 1) + sqrt(wait) * limit^0.3"));
  EXPECT_TRUE(calls_host("log(wait + 1)"));
  EXPECT_TRUE(calls_host("wait^0.3"));
}

}  // namespace
}  // namespace fairwarp::testing
