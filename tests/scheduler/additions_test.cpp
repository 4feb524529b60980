// Jobs that are added, and run times that are changed, while a simulation runs.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "host/text/input_error.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "tests/scheduler/laws.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::testing {
namespace {

using Runs = std::vector<fairwarp::Run>;

void step_into(Simulation& simulation, Runs& runs) {
  for (const Run& run : simulation.step()) runs.push_back(run);
}

Runs run_to_end(Simulation& simulation) {
  Runs runs;
  while (!simulation.done()) step_into(simulation, runs);
  return runs;
}

/// Settings under which a policy keeps something for each user.
std::vector<Setting> settings_by_user(std::string_view policy) {
  if (policy == "tiers") return {{"resumable_share", "0.5"}};
  if (policy != "maui") return {};
  return {{"FSPOLICY", "DEDICATEDPS"},
          {"FSINTERVAL", "0:10:00"},
          {"FSWEIGHT", "100"},
          {"FSUSERWEIGHT", "10"},
          {"FSDECAY", "0.7"},
          {"USERCFG[DEFAULT].FSTARGET", "15"},
          {"USERCFG[DEFAULT].MAXJOB", "4"}};
}

/// A random site for even seeds, and a plain machine for odd ones.
RandomCase case_for(const PolicyKind& kind, std::uint64_t seed) {
  RandomCase input =
      seed % 2 == 0 ? random_site(seed, 60) : RandomCase{random_workload(seed, 16, 80)};
  input.scenario.policy = kind.name;
  if (kind.name != "slurm") {
    input.scenario = {.policy = std::string(kind.name), .settings = settings_by_user(kind.name)};
  }
  if (kind.name == "lsf" && seed % 2 == 1) {
    input.scenario.settings = {{"queue.batch.FAIRSHARE", "USER_SHARES[[default, 1]]"}};
  }
  if (kind.takes_order && seed % 3 == 0) input.scenario.order = "wait / limit";
  return input;
}

/// Whether the simulation has kept the job. The classic policies skip some.
bool has_kept(const Simulation& simulation, const JobTable& jobs, JobId job) {
  const JobTable& kept = simulation.workload().jobs;
  for (std::uint32_t i = 0; i < kept.size(); ++i) {
    if (kept.number[JobId{i}] == jobs.number[job] && kept.task[JobId{i}] == jobs.task[job]) {
      return true;
    }
  }
  return false;
}

/// Adds each job at the last moment, or by chance sooner and so out of order.
Runs run_while_feeding(const RandomCase& input, const std::vector<JobId>& given,
                       std::vector<JobId> later, double chance_of_sooner, Random& random) {
  const JobTable& jobs = input.workload.jobs;
  Workload workload = input.workload;
  workload.jobs.select(given);
  Simulation simulation(std::move(workload), input.scenario, {});
  const auto feed = [&](std::size_t place) {
    simulation.add(jobs.submission(later[place]), jobs.facts(later[place]));
    later.erase(later.begin() + static_cast<std::ptrdiff_t>(place));
  };
  Runs runs;
  while (!simulation.done() || !later.empty()) {
    if (!later.empty() && jobs.submit[later.front()] <= simulation.loop().next_second()) {
      feed(0);
    } else if (!later.empty() && random.chance(chance_of_sooner)) {
      feed(random.below(static_cast<std::uint32_t>(later.size())));
    } else {
      step_into(simulation, runs);
    }
  }
  return runs;
}

TEST(Additions, JobsThatAreFedInRunAsIfGivenAtTheStart) {
  for (const PolicyKind& kind : policy_kinds()) {
    for (std::uint64_t seed = 0; seed < seeds(8); ++seed) {
      SCOPED_TRACE(::testing::Message() << kind.name << ", seed " << seed);
      const RandomCase input = case_for(kind, seed);
      const JobTable& jobs = input.workload.jobs;
      Simulation whole(input.workload, input.scenario, {});
      std::vector<JobId> later;
      for (std::uint32_t i = 0; i < jobs.size(); ++i) {
        if (has_kept(whole, jobs, JobId{i})) later.push_back(JobId{i});
      }
      std::vector<JobId> given{later.front()};
      later.erase(later.begin());
      // A policy gives up on jobs that are stuck once none is to come, so a site's last job is
      // known from the start. On the plain machine, jobs also come after done().
      if (seed % 2 == 0) {
        given.push_back(later.back());
        later.pop_back();
      }
      Random random(seed);
      EXPECT_TRUE(run_while_feeding(input, given, later, seed % 4 < 2 ? 0 : 0.1, random) ==
                  run_to_end(whole));
    }
  }
}

/// Every job begins with its limit as its run time, and is corrected before its true end.
Runs run_while_correcting(const RandomCase& input, const JobTable& truth, const Runs& expected,
                          Random& random) {
  Column<JobId, Instant> first_end(truth.size(), kNever);
  for (const Run& run : expected) first_end[run.job] = std::min(first_end[run.job], run.during.end);
  Workload workload = input.workload;
  workload.jobs.run_time = workload.jobs.time_limit;
  std::ranges::fill(workload.jobs.ending, Ending::kTimeout);
  Simulation simulation(std::move(workload), input.scenario, {});
  // A job that never ends may be given up at any step.
  for (std::uint32_t i = 0; i < truth.size(); ++i) {
    if (first_end[JobId{i}] == kNever) first_end[JobId{i}] = Instant{};
  }
  std::vector<bool> is_corrected(truth.size());
  Runs runs;
  while (!simulation.done()) {
    for (std::uint32_t i = 0; i < truth.size(); ++i) {
      const JobId job{i};
      if (is_corrected[i]) continue;
      if (first_end[job] > simulation.loop().next_second() && !random.chance(0.002)) continue;
      // First too short, so that ends move both ways.
      simulation.change_run_time(job, Duration{1});
      simulation.change_run_time(job, truth.run_time[job], truth.ending[job]);
      is_corrected[i] = true;
    }
    step_into(simulation, runs);
  }
  return runs;
}

TEST(Additions, RunTimesThatAreCorrectedGiveTheScheduleOfTheTrueOnes) {
  for (const PolicyKind& kind : policy_kinds()) {
    for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
      SCOPED_TRACE(::testing::Message() << kind.name << ", seed " << seed);
      const RandomCase input = case_for(kind, seed);
      Simulation whole(input.workload, input.scenario, {});
      const Runs expected = run_to_end(whole);
      Random random(seed);
      EXPECT_TRUE(run_while_correcting(input, whole.workload().jobs, expected, random) == expected);
    }
  }
}

/// Job 1 takes both nodes from 0 to 600.
Simulation one_job_under(std::string_view policy) {
  return {workload_of(2, {{0, 2, 600, 1'200}}), {.policy = std::string(policy)}, {}};
}

Submission job_like_first(const Simulation& simulation, std::int64_t number, Instant submit) {
  Submission job = simulation.workload().jobs.submission(JobId{0});
  job.number = number;
  job.submit = submit;
  return job;
}

constexpr WorkloadFacts kOneMinute{.run_time = Duration{60}, .procs = 2, .nodes = 2};

TEST(Additions, AnArrayOfANewUserWithANewRequestRunsAfterTheEnd) {
  for (const PolicyKind& kind : policy_kinds()) {
    SCOPED_TRACE(kind.name);
    Simulation simulation = one_job_under(kind.name);
    run_to_end(simulation);
    const Instant now = simulation.now();
    Submission job = job_like_first(simulation, 2, now);
    job.tasks = {3, 5};
    job.assoc = simulation.add_user("ann", simulation.add_account("physics", kRootAssoc));
    job.request = simulation.add_request({.partitions = {PartitionId{0}}, .qos = {QosId{0}}});
    EXPECT_EQ(simulation.add(job, {.run_time = Duration{60}}), JobId{1});
    const Runs runs = run_to_end(simulation);
    ASSERT_EQ(runs.size(), 2U);
    for (const fairwarp::Run& run : runs) {
      EXPECT_GT(run.during.begin, now);
      EXPECT_EQ(run.during.end - run.during.begin, Duration{60});
      EXPECT_EQ(run.ending, Ending::kCompleted);
    }
  }
}

TEST(Additions, SlurmRemembersThatAJobFailedBeforeItsDependentWasAdded) {
  Simulation simulation = one_job_under("slurm");
  simulation.change_run_time(JobId{0}, Duration{600}, Ending::kFailed);
  run_to_end(simulation);
  Submission job = job_like_first(simulation, 2, at_second(1'000));
  job.details.edit().dependencies = {{Dependency::Kind::kAfterOk, 1}};
  simulation.add(job, kOneMinute);
  const Runs runs = run_to_end(simulation);
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs.front().reason, "DependencyNeverSatisfied");
}

TEST(Additions, ANewRunTimeEndsAJobNoSoonerThanTheNextSecondAndNoLaterThanItsLimit) {
  const auto run_after_change = [](std::int64_t run_time) {
    Simulation simulation = one_job_under("fcfs");
    simulation.add(job_like_first(simulation, 2, at_second(100)), kOneMinute);
    while (simulation.now() < at_second(100)) simulation.step();
    simulation.change_run_time(JobId{0}, Duration{run_time});
    const fairwarp::Run run = run_to_end(simulation).front();
    return std::pair(epoch_seconds(run.during.end), run.ending);
  };
  EXPECT_EQ(run_after_change(50), std::pair(std::int64_t{101}, Ending::kCompleted));
  EXPECT_EQ(run_after_change(5'000), std::pair(std::int64_t{1'200}, Ending::kTimeout));
}

TEST(Additions, WhatCannotBeIsRefusedAndChangesNothing) {
  Simulation simulation = one_job_under("easy");
  run_to_end(simulation);
  const Instant now = simulation.now();
  EXPECT_THROW(simulation.change_run_time(JobId{0}, Duration{5}), InputError);
  EXPECT_THROW(simulation.add(job_like_first(simulation, 2, now - Duration{1}), kOneMinute),
               InputError);
  EXPECT_THROW(simulation.add(job_like_first(simulation, 1, now), kOneMinute), InputError);
  Submission job = job_like_first(simulation, 2, now);
  EXPECT_THROW(simulation.add(job, {.nodes = 3}), InputError);
  EXPECT_THROW(simulation.add(job, {.run_time = Duration{0}}), InputError);
  EXPECT_THROW(simulation.add_user("ann", job.assoc), InputError);
  EXPECT_THROW(simulation.add_request({}), InputError);
  job.request = RequestId{9};
  EXPECT_THROW(simulation.add(job, kOneMinute), InputError);
  EXPECT_TRUE(simulation.done());
}

}  // namespace
}  // namespace fairwarp::testing
