// What only a simulation shows of Slurm, in cases that can be checked by hand.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "host/text/input_error.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "scheduler/slurm/priority/usage_reset.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::slurm {
namespace {

using Lines = std::vector<std::string>;
using testing::workload_of;

constexpr JobId kFirst{0};
constexpr JobId kSecond{1};
constexpr JobId kThird{2};

Execution quietly(Backend backend) {
  return {.backend = backend, .notify = [](std::string_view) {}};
}

/// Each run as `job start-end state`, in the order they end, if both paths agree.
Lines story_of(const Workload& workload, const std::vector<Setting>& settings = {},
               std::optional<Instant> from = std::nullopt, const char* policy = "slurm") {
  const auto tell = [&](Backend backend) {
    Lines lines;
    Simulation simulation(workload, {.policy = policy, .settings = settings, .from = from},
                          quietly(backend));
    const auto time = [](Instant at) {
      return at == kNever ? "" : std::to_string(epoch_seconds(at));
    };
    while (!simulation.done()) {
      for (const Run& run : simulation.step()) {
        lines.push_back(fmt::format("{} {}-{} {}", simulation.workload().jobs.number[run.job],
                                    time(run.during.begin), time(run.during.end),
                                    run.reason.empty() ? ending_name(run.ending) : run.reason));
      }
    }
    return lines;
  };
  Lines story = tell(Backend::kReference);
  EXPECT_EQ(tell(Backend::kCpu), story);
  return story;
}

void give(Workload& workload, JobId job, JobDetails details) {
  workload.jobs.set_details(job, std::move(details));
}

void put_under_qos(Workload& workload, JobId job, const char* qos) {
  Request request = workload.site.requests[workload.jobs.request[job]];
  request.qos = {workload.site.ensure_qos(qos)};
  workload.jobs.request[job] = workload.site.requests.add(request);
}

TEST(ThroughTime, AJobWaitsForItsEligibleTimeAndItsDependency) {
  Workload workload = workload_of(4, {{10, 1, 100, 600}, {10, 1, 50, 600}, {10, 1, 50, 600}});
  workload.jobs.eligible[kFirst] = at_second(200);
  workload.jobs.ending[kFirst] = Ending::kFailed;
  give(workload, kSecond, {.dependencies = {{Dependency::Kind::kAfterAny, 1}}});
  give(workload, kThird, {.dependencies = {{Dependency::Kind::kAfterOk, 1}}});
  EXPECT_EQ(story_of(workload),
            (Lines{"1 200-300 FAILED", "2 300-350 COMPLETED", "3 - DependencyNeverSatisfied"}));
}

TEST(ThroughTime, ACancelledJobLeavesTheQueueOrTheMachine) {
  Workload workload = workload_of(1, {{10, 1, 500, 600}, {10, 1, 50, 600}, {10, 1, 50, 600}});
  give(workload, kFirst, {.cancel = at_second(300)});
  give(workload, kSecond, {.cancel = at_second(100)});
  EXPECT_EQ(story_of(workload),
            (Lines{"2 -100 CANCELLED", "1 10-300 CANCELLED", "3 300-350 COMPLETED"}));
}

TEST(ThroughTime, JobsThatAreRefusedOrCanNeverRunGiveTheirReason) {
  const Workload workload = workload_of(2, {{10, 1, 60, 7200}, {11, 1, 60, 60}, {12, 1, 60, 60}});
  EXPECT_EQ(story_of(workload, {{"qos.normal.MaxWall", "60"}, {"qos.normal.MaxSubmitJobsPU", "2"}}),
            (Lines{"3 -12 QOSMaxSubmitJobPerUserLimit", "2 13-73 COMPLETED",
                   "1 - QOSMaxWallDurationPerJobLimit"}));
}

TEST(ThroughTime, AnAllowanceThatIsUsedUpComesBackAtAReset) {
  const Workload workload = workload_of(1, {{10, 1, 1200, 1200}, {20, 1, 60, 60}});
  std::vector<Setting> settings{{"user.u0.GrpTRESMins", "cpu=10"}, {"PriorityDecayHalfLife", "0"}};
  EXPECT_EQ(story_of(workload, settings).back(), "2 - AssocGrpCPUMinutesLimit");
  settings.push_back({"PriorityUsageResetPeriod", "DAILY"});
  EXPECT_EQ(story_of(workload, settings).back(), "2 86400-86460 COMPLETED");
}

TEST(ThroughTime, ResetsFallAtLocalMidnight) {
  const LocalTime clock("Europe/Amsterdam");
  const auto around = [&](ResetPeriod period) {
    const auto [last, next] = between_resets(period, clock, *clock.parse("2026-03-29T12:00:00"));
    return clock.format(last) + " " + clock.format(next);
  };
  EXPECT_EQ(around(ResetPeriod::kDaily), "2026-03-29T00:00:00 2026-03-30T00:00:00");
  EXPECT_EQ(around(ResetPeriod::kWeekly), "2026-03-29T00:00:00 2026-04-05T00:00:00");
  EXPECT_EQ(around(ResetPeriod::kMonthly), "2026-03-01T00:00:00 2026-04-01T00:00:00");
  EXPECT_EQ(around(ResetPeriod::kQuarterly), "2026-01-01T00:00:00 2026-04-01T00:00:00");
  EXPECT_EQ(around(ResetPeriod::kYearly), "2026-01-01T00:00:00 2027-01-01T00:00:00");
}

TEST(ThroughTime, BackfillStretchesAMinimumTimeToTheNextReservation) {
  Workload workload = workload_of(2, {{60, 1, 3600, 3600}, {60, 2, 60, 60}, {60, 1, 7200, 7200}});
  give(workload, kThird, {.time_min = Duration{600}});
  EXPECT_EQ(story_of(workload),
            (Lines{"1 60-3660 COMPLETED", "3 60-3660 TIMEOUT", "2 3660-3720 COMPLETED"}));
}

TEST(ThroughTime, PreemptionTakesTheFewestJobsAndHonoursTheirTerms) {
  Workload workload = workload_of(3, {{10, 1, 900, 900}, {10, 2, 900, 900}, {100, 2, 50, 60}});
  put_under_qos(workload, kThird, "urgent");
  const auto story = [&](const char* mode, const char* grace) {
    return story_of(workload, {{"PreemptType", "preempt/qos"},
                               {"qos.urgent.Preempt", "normal"},
                               {"PreemptMode", mode},
                               {"qos.normal.GraceTime", grace}});
  };
  EXPECT_EQ(story("CANCEL", "0"),
            (Lines{"2 10-100 PREEMPTED", "3 100-150 COMPLETED", "1 10-910 COMPLETED"}));
  EXPECT_EQ(story("REQUEUE", "0"), (Lines{"2 10-100 REQUEUED", "3 100-150 COMPLETED",
                                          "1 10-910 COMPLETED", "2 221-1121 COMPLETED"}));
  EXPECT_EQ(story("CANCEL", "00:02:00"),
            (Lines{"2 10-220 PREEMPTED", "3 220-270 COMPLETED", "1 10-910 COMPLETED"}));
  EXPECT_EQ(story("OFF", "0").back(), "3 910-960 COMPLETED");
}

TEST(ThroughTime, ADownNodeLosesItsJobAndADrainedOneKeepsIt) {
  Workload workload = workload_of(1, {{10, 1, 500, 600}});
  workload.outages = {{{{NodeId{0}, 1}}, {at_second(100), at_second(1000)}, true}};
  EXPECT_EQ(story_of(workload), (Lines{"1 10-100 REQUEUED", "1 1000-1500 COMPLETED"}));
  EXPECT_EQ(story_of(workload, {{"JobRequeue", "0"}}), Lines{"1 10-100 NODE_FAIL"});
  workload.outages.front().is_down = false;
  EXPECT_EQ(story_of(workload), Lines{"1 10-510 COMPLETED"});
}

TEST(ThroughTime, JobsKeepClearOfEachRecurrenceOfAReservation) {
  Workload workload = workload_of(1, {{7000, 1, 60, 1200}, {9000, 1, 60, 3300}});
  workload.site.reservations = {{.during = {at_second(0), at_second(600)},
                                 .nodes = {{NodeId{0}, 1}},
                                 .period = std::chrono::hours{1}}};
  EXPECT_EQ(story_of(workload), (Lines{"1 7800-7860 COMPLETED", "2 - ReqNodeNotAvail"}));
}

/// User 0 has run before, and user 1 has not.
Workload recorded_history() {
  Workload workload = workload_of(
      1, {{0, 1, 3000, 3000, 0}, {5, 1, 1000, 1200, 2}, {10, 1, 60, 60, 0}, {20, 1, 60, 60, 1}});
  workload.jobs.recorded_start = {at_second(0), at_second(3000), at_second(4000), at_second(4060)};
  return workload;
}

TEST(WarmStart, PutsRunningAndWaitingJobsInPlace) {
  EXPECT_EQ(story_of(recorded_history(), {}, at_second(3500)),
            (Lines{"2 3000-4000 COMPLETED", "4 4000-4060 COMPLETED", "3 4060-4120 COMPLETED"}));
  EXPECT_EQ(story_of(recorded_history(), {}, at_second(3500), "easy"),
            (Lines{"2 3000-4000 COMPLETED", "3 4000-4060 COMPLETED", "4 4060-4120 COMPLETED"}));
  EXPECT_THROW(story_of(recorded_history(), {}, at_second(9000)), InputError);
  EXPECT_THROW(story_of(workload_of(1, {{0, 1, 60, 60}}), {}, at_second(30)), InputError);
}

TEST(WarmStart, ARunningJobIsPreemptedOnlyAfterTheFirstSecond) {
  Workload workload = workload_of(1, {{10, 1, 900, 900}, {120, 1, 50, 60}});
  workload.jobs.recorded_start = workload.jobs.submit;
  put_under_qos(workload, kSecond, "urgent");
  const std::vector<Setting> settings{
      {"PreemptType", "preempt/qos"}, {"qos.urgent.Preempt", "normal"}, {"PreemptMode", "CANCEL"}};
  EXPECT_EQ(story_of(workload, settings, at_second(120)),
            (Lines{"1 10-150 PREEMPTED", "2 150-200 COMPLETED"}));
}

TEST(WarmStart, RebuildsTheUsageThatACompleteRunWouldHave) {
  // Classic fairshare shows usage, where Fair Tree shows only its rank.
  Workload workload = workload_of(2, {{0, 1, 9000, 9000, 0}, {1800, 1, 9000, 9000, 1}});
  workload.jobs.recorded_start = workload.jobs.submit;
  const auto fairshare_at_3900 = [&](std::optional<Instant> from) {
    const std::vector<Setting> settings{{"PriorityFlags", "NO_FAIR_TREE"},
                                        {"PriorityDecayHalfLife", "20"},
                                        {"PriorityWeightFairshare", "0"}};
    Simulation simulation(workload, {.policy = "slurm", .settings = settings, .from = from},
                          quietly(Backend::kReference));
    while (simulation.now() < at_second(3900)) simulation.step();
    return simulation.policy().fairshare()[index(simulation.workload().jobs.assoc.back())];
  };
  EXPECT_NEAR(fairshare_at_3900(at_second(3600)), fairshare_at_3900(std::nullopt), 1e-9);
}

}  // namespace
}  // namespace fairwarp::slurm
