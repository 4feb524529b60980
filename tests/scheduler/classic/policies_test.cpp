#include "scheduler/classic/policies.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "host/text/input_limits.hpp"
#include "kernels/core/random.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/verify/verified.hpp"
#include "scheduler/classic/rules.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::testing {
namespace {

using classic::make_conservative;
using classic::make_easy;
using classic::make_fcfs;
using Make = std::unique_ptr<Policy> (*)(const PolicyInputs&);
using Times = std::vector<std::int64_t>;

Schedule run(Make make, const Workload& workload, const Execution& execution) {
  return simulate(workload, *make({workload, execution}));
}

/// On the plain rules, with which the tuned ones must agree.
Schedule schedule_of(Make make, std::uint32_t nodes, const std::vector<JobSpec>& jobs) {
  const Workload workload = workload_of(nodes, jobs);
  Schedule plain = run(make, workload, {.backend = Backend::kReference});
  EXPECT_TRUE(is_lawful(workload, plain));
  EXPECT_TRUE(are_equal(run(make, workload, {.backend = Backend::kCpu}), plain));
  return plain;
}

/// Each job is {submit, nodes, run time, limit}.
Times starts(Make make, std::uint32_t nodes, const std::vector<JobSpec>& jobs) {
  return start_times(schedule_of(make, nodes, jobs));
}

TEST(ClassicPolicies, DifferInWhomAJobMayDelay) {
  // Job 4 fits beside jobs 1 and 2 but would delay job 3. Job 5 delays no one, unless job 4 runs.
  const std::vector<JobSpec> jobs{
      {0, 3, 100, 100}, {1, 2, 100, 100}, {2, 4, 100, 100}, {3, 1, 300, 300}, {4, 1, 50, 50}};
  EXPECT_EQ(starts(make_fcfs, 4, jobs), (Times{0, 100, 200, 300, 300}));
  EXPECT_EQ(starts(make_easy, 4, jobs), (Times{0, 100, 303, 3, 100}));
  EXPECT_EQ(starts(make_conservative, 4, jobs), (Times{0, 100, 200, 300, 4}));
}

TEST(ClassicPolicies, MarkAJobAsBackfilledIfAnOlderOneStillWaits) {
  const Schedule schedule =
      schedule_of(make_easy, 2, {{0, 1, 100, 100}, {1, 2, 10, 10}, {2, 1, 10, 10}});
  EXPECT_FALSE(schedule[JobId{0}].backfilled);
  EXPECT_FALSE(schedule[JobId{1}].backfilled);
  EXPECT_TRUE(schedule[JobId{2}].backfilled);
}

TEST(ClassicPolicies, PlanWithTheLimitAndNotTheRunTime) {
  const std::vector<JobSpec> jobs{{0, 1, 100, 100}, {1, 2, 10, 10}, {2, 1, 5, 99}, {2, 1, 5, 98}};
  EXPECT_EQ(starts(make_easy, 2, jobs), (Times{0, 100, 110, 2}));
  EXPECT_EQ(starts(make_conservative, 2, jobs), (Times{0, 100, 110, 2}));
}

TEST(ClassicPolicies, TakeTheLongestLimits) {
  const std::int64_t most = kMaxSeconds;
  const std::vector<JobSpec> jobs{{0, 1, most, most}, {1, 2, most, most}, {most, 1, 1, most}};
  for (const Make make : {make_fcfs, make_easy, make_conservative}) {
    EXPECT_EQ(starts(make, 2, jobs), (Times{0, most, 2 * most}));
  }
}

TEST(Easy, BackfillsLongJobsOnlyIntoWhatTheHeadLeavesOver) {
  // At 100 both running jobs are gone, and the head leaves one node.
  EXPECT_EQ(
      starts(
          make_easy, 6,
          {{0, 2, 100, 100}, {0, 2, 100, 100}, {1, 5, 9, 9}, {2, 1, 500, 500}, {2, 1, 500, 500}}),
      (Times{0, 0, 100, 2, 109}));
}

TEST(Easy, SeesASubmissionBeforeAnEarlyEndButAfterALimit) {
  const auto with_first_limit = [](std::int64_t limit) {
    return starts(make_easy, 3, {{0, 2, 50, limit}, {1, 3, 10, 10}, {50, 1, 20, 20}});
  };
  EXPECT_EQ(with_first_limit(100), (Times{0, 70, 50}));
  EXPECT_EQ(with_first_limit(50), (Times{0, 50, 60}));
}

TEST(Easy, MakesAPassAfterEachEndInTheOrderTheJobsStarted) {
  // Job 1's node goes to job 4 before job 2's end would have let the head start.
  const auto with_second_limit = [](std::int64_t limit) {
    return starts(make_easy, 2,
                  {{0, 1, 50, 60}, {0, 1, 50, limit}, {1, 2, 10, 10}, {2, 1, 20, 20}});
  };
  EXPECT_EQ(with_second_limit(100), (Times{0, 0, 70, 50}));
  EXPECT_EQ(with_second_limit(55), (Times{0, 0, 50, 60}));
}

TEST(Conservative, MovesReservationsUpInQueueOrderAroundTheOthers) {
  // When job 1 ends, job 4 still holds 40 to 100, so job 3 stays behind it until job 2 ends.
  EXPECT_EQ(starts(make_conservative, 2,
                   {{0, 1, 10, 100}, {0, 1, 40, 40}, {1, 2, 30, 30}, {2, 1, 60, 60}}),
            (Times{0, 0, 70, 10}));
}

TEST(Conservative, PlansASubmissionBeforeAnEarlyEndButAfterALimit) {
  const auto with_first_limit = [](std::int64_t limit) {
    return starts(make_conservative, 3, {{0, 2, 50, limit}, {1, 3, 10, 10}, {50, 1, 20, 20}});
  };
  EXPECT_EQ(with_first_limit(100), (Times{0, 70, 50}));
  EXPECT_EQ(with_first_limit(50), (Times{0, 50, 60}));
}

/// Hundreds of narrow jobs run at once, and a few wide ones wait for them.
Workload many_running(std::uint64_t seed) {
  Random random(seed);
  std::vector<JobSpec> jobs;
  for (std::int64_t submit = 0; jobs.size() < 900; submit += random.below(8)) {
    const std::uint32_t nodes = random.between(1, jobs.size() % 150 == 149 ? 500 : 2);
    const std::uint32_t limit = random.between(1, 5000);
    jobs.push_back({submit, nodes, random.between(1, limit), limit});
  }
  return workload_of(600, jobs);
}

/// Few shapes and few seconds, so that nearly everything ties.
Workload many_ties(std::uint64_t seed) {
  Random random(seed);
  std::vector<JobSpec> jobs;
  for (std::int64_t submit = 0; jobs.size() < 60; submit += random.below(4)) {
    const std::uint32_t nodes = random.between(1, random.chance(0.7) ? 2 : 7);
    const std::uint32_t limit = random.between(1, 8);
    for (std::uint32_t copies = random.between(1, 5); copies > 0; --copies) {
      jobs.push_back({submit, nodes, random.between(1, limit), limit});
    }
  }
  return workload_of(7, jobs);
}

Workload varied_workload(std::uint64_t seed) {
  if (seed == 0) return many_running(seed);
  if (seed > 20) return many_ties(seed);
  return random_workload(seed, seed % 2 == 0 ? 9 : 100, seed == 1 ? 300 : 100);
}

class TunedRules : public ::testing::TestWithParam<Make> {};

TEST_P(TunedRules, StartTheSameJobsInTheSameOrderAsThePlainOnes) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Workload workload = varied_workload(seed);
    ASSERT_TRUE(is_lawful(workload, run(GetParam(), workload, {.verify = true})));
  }
}

Schedule run_in_order(Make make, const Workload& workload, const std::string& order) {
  return simulate(workload, *make({workload, {.verify = true}, {}, {}, order}));
}

TEST_P(TunedRules, AgreeWithThePlainOnesUnderAnOrder) {
  const std::vector<std::string> orders{
      "(wait + limit) / limit",
      "-limit",
      "nodes",
      "submit",
      "sin(wait / 20 + nodes)",
      "(wait / limit)^3 * nodes",
      "min(wait, 5) * (nodes - 2)",
      "(wait - 4)^2",
      "wait > 5 ? (nodes > 1 ? wait : now - 2 * submit) : -limit * procs",
      "(nodes - wait) / (limit + wait) - (wait + 1) * sqrt(limit + nodes)",
      "log(limit) * nodes + wait / 2^nodes",
      "-log(wait + limit) / (wait < 3 || nodes == 2 ? 2 : 1)"};
  for (std::uint64_t seed = 2; seed < 66; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Workload workload = varied_workload(seed);
    const std::string& order = orders[seed % orders.size()];
    ASSERT_TRUE(is_lawful(workload, run_in_order(GetParam(), workload, order)));
  }
}

/// Each takes another two of the nodes, so that they may overlap in time.
void add_outages(std::uint64_t seed, Workload& workload) {
  Random random(seed);
  const std::int64_t span = (workload.jobs.submit.back() - Instant{}).count() + 1;
  for (std::uint32_t first = 0; first < 6; first += 2) {
    const Instant begin = Instant{} + Duration{random.below(static_cast<std::uint32_t>(span))};
    const Duration length{random.between(1, static_cast<std::uint32_t>(span))};
    workload.outages.push_back({{{NodeId{first}, 2}}, {begin, begin + length}});
  }
}

TEST_P(TunedRules, AgreeWithThePlainOnesThroughOutages) {
  for (std::uint64_t seed = 2; seed < 62; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Workload workload = varied_workload(seed);
    add_outages(seed, workload);
    const std::string order = seed % 3 == 0 ? "-limit" : "";
    ASSERT_TRUE(is_lawful(workload, run_in_order(GetParam(), workload, order)));
  }
}

TEST_P(TunedRules, StartNoJobOnNodesThatAreOutOfService) {
  Workload workload = workload_of(3, {{10, 1, 100, 100}, {20, 1, 10, 10}, {30, 1, 10, 10}});
  workload.outages.push_back({{{NodeId{1}, 2}}, {Instant{}, Instant{} + Duration{50}}});
  EXPECT_EQ(start_times(run_in_order(GetParam(), workload, "")), (Times{10, 50, 50}));
}

TEST_P(TunedRules, KeepTheirScheduleUnderAnOrderByAge) {
  for (std::uint64_t seed = 2; seed < 12; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Workload workload = varied_workload(seed);
    ASSERT_TRUE(are_equal(run_in_order(GetParam(), workload, seed < 7 ? "wait" : "0"),
                          run(GetParam(), workload, {})));
  }
}

TEST_P(TunedRules, StartTheHighestValueFirst) {
  const Workload workload =
      workload_of(1, {{0, 1, 100, 100}, {1, 1, 50, 50}, {90, 1, 10, 10}, {99, 1, 10, 10}});
  const auto starts_by = [&](const std::string& order) {
    return start_times(run_in_order(GetParam(), workload, order));
  };
  EXPECT_EQ(starts_by("-limit"), (Times{0, 120, 100, 110}));
  EXPECT_EQ(starts_by("SUBMIT"), (Times{0, 120, 110, 100}));
  EXPECT_EQ(starts_by("(wait + limit) / limit"), (Times{0, 100, 150, 160}));
  // At 100 job 3 has overtaken job 2, and at 110 so has job 4.
  EXPECT_EQ(starts_by("wait / limit^2"), (Times{0, 120, 100, 110}));
}

INSTANTIATE_TEST_SUITE_P(Fcfs, TunedRules, ::testing::Values(make_fcfs));
INSTANTIATE_TEST_SUITE_P(Easy, TunedRules, ::testing::Values(make_easy));
INSTANTIATE_TEST_SUITE_P(Conservative, TunedRules, ::testing::Values(make_conservative));

TEST(ClassicPolicies, VerifyNamesTheFirstDifference) {
  const Workload workload = workload_of(2, {{0, 1, 100, 100}, {1, 2, 10, 10}, {2, 1, 10, 10}});
  const auto mismatched =
      classic::make_policy({workload, {.verify = true}}, classic::plain_fcfs, classic::tuned_easy);
  try {
    simulate(workload, *mismatched);
    FAIL() << "the difference went unnoticed";
  } catch (const VerificationError& error) {
    EXPECT_STREQ(error.what(),
                 "at second 2 the cpu back end starts job 3, and the reference nothing more");
  }
}

TEST(ClassicPolicies, NameTheBackEndThatDoesTheWork) {
  const Workload workload = workload_of(1, {});
  EXPECT_EQ(make_easy({workload, {.backend = Backend::kAuto}})->backend(), Backend::kCpu);
  EXPECT_EQ(make_easy({workload, {.backend = Backend::kReference}})->backend(),
            Backend::kReference);

  int notices = 0;
  const Execution on_gpu{.backend = Backend::kCuda, .notify = [&](std::string_view) { ++notices; }};
  if (cuda::why_unavailable()) {
    EXPECT_THROW(make_easy({workload, on_gpu}), BackendUnavailable);
  } else {
    EXPECT_EQ(make_easy({workload, on_gpu})->backend(), Backend::kCpu);
    EXPECT_EQ(notices, 1);
  }
}

}  // namespace
}  // namespace fairwarp::testing
