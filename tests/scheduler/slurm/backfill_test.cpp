// The rules of the main scheduler and of backfill.

#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

using BackfillRule = Timeline;
INSTANTIATE_TEST_SUITE_P(On, BackfillRule, host_backends(), backend_label);

TEST_P(BackfillRule, AJobStartsEarlyOnlyIfItEndsBeforeThePromise) {
  begin(4);
  running(1, 1, {.nodes = 2});
  submit(2, {.nodes = 4});
  submit(3, {.minutes = 60});  // It would end just as job 2 begins, which is a conflict.
  submit(4, {.minutes = 59});
  EXPECT_EQ(plan(), (Lines{"2 Resources 1:00 n1-4", "3 Priority 2:00 n1", "4 starts on n3"}));
  EXPECT_EQ(passes(), Lines{"4 backfills on n3"});

  at(0, 20);
  finish(1);
  finish(4);
  EXPECT_EQ(passes(), Lines{"2 starts on n1-4"});
}

/// Job 3 promises whole nodes although it takes one CPU of each.
TEST_P(BackfillRule, TheReleaseDecidesHowAPromiseAndAMinimumTimeAreRounded) {
  const auto play = [&](std::string_view version, const std::string& planned, int limit) {
    begin(4, {"SelectType=select/cons_tres"}, version);
    at(10, 45, 47);
    running(1, 1, {.nodes = 2, .cpus = 16});
    running(2, 3, {.cpus = 4, .minutes = 30});
    submit(3, {.nodes = 4, .cpus = 4});
    submit(4, {.cpus = 1, .minutes = 120});
    submit(5, {.cpus = 1, .minutes = 50});
    submit(6, {.cpus = 1, .minutes = 120, .details = {.time_min = std::chrono::minutes{20}}});
    EXPECT_EQ(passes(), (Lines{"5 backfills on n3", "6 backfills on n3"}));
    EXPECT_EQ(plan(), (Lines{"3 Resources 11:45:47 n1-4", planned}));
    EXPECT_EQ(controller().running().at({6}).limit_ends, now() + std::chrono::minutes{limit});
  };
  play("22.05", "4 Priority 12:45 n3", 20);
  play("26.05", "4 Priority 12:46 n1", 59);
}

TEST_P(BackfillRule, AJobPastTheWindowHasAStartAndKeepsNoNodes) {
  begin(2, {"bf_window=30"});
  running(1, 1);
  submit(2, {.nodes = 2});
  submit(3, {.minutes = 600});
  EXPECT_EQ(plan(), (Lines{"2 Resources 1:00", "3 starts on n2"}));
}

TEST_P(BackfillRule, TheCapsLeaveLaterJobsUntried) {
  const auto started_with = [&](const std::string& cap) {
    begin(4, {cap});
    running(1, 1);
    submit(2, {.nodes = 4});
    submit(3, {.minutes = 10});
    submit(4, {.minutes = 10});
    submit(5, {.minutes = 10, .user = "bob"});
    return passes();
  };
  EXPECT_EQ(started_with("bf_max_job_test=1"), Lines{});
  EXPECT_EQ(started_with("bf_max_job_test=2"), Lines{"3 backfills on n2"});
  EXPECT_EQ(started_with("bf_max_job_part=2"), Lines{"3 backfills on n2"});
  EXPECT_EQ(started_with("bf_max_job_start=2"), (Lines{"3 backfills on n2", "4 backfills on n3"}));
  for (const char* cap : {"bf_max_job_user=2", "bf_max_job_assoc=2", "bf_max_job_user_part=2"}) {
    EXPECT_EQ(started_with(cap), (Lines{"3 backfills on n2", "5 backfills on n3"})) << cap;
  }
}

TEST_P(BackfillRule, AYoungJobKeepsNoNodes) {
  begin(2, {"bf_min_age_reserve=600"});
  running(1, 1);
  submit(2, {.nodes = 2});
  submit(3, {.minutes = 120});
  at(0, 9, 59);
  EXPECT_EQ(plan(), (Lines{"2 Resources", "3 starts on n2"}));
  at(0, 10);
  EXPECT_EQ(plan(), (Lines{"2 Resources 1:00 n1-2", "3 Priority 2:00 n1"}));
}

TEST_P(BackfillRule, TheThresholdOfAQosReplacesThatOfTheCluster) {
  const auto plan_under = [&](const char* qos) {
    begin(2, {"bf_min_prio_reserve=100", "qos.low.MinPrioThreshold=50"});
    running(1, 1);
    submit(2, {.nodes = 2, .qos = qos, .details = {.fixed_priority = 50}});
    return plan();
  };
  EXPECT_EQ(plan_under("normal"), Lines{"2 Resources"});
  EXPECT_EQ(plan_under("low"), Lines{"2 Resources 1:00 n1-2"});
}

TEST_P(BackfillRule, NoReserveShowsAStartAndLetsOthersDelayIt) {
  begin(2, {"qos.meek.Flags=NoReserve"});
  running(1, 1);
  submit(2, {.nodes = 2, .qos = "meek"});
  submit(3, {.minutes = 120});
  EXPECT_EQ(plan(), (Lines{"2 Resources 1:00", "3 starts on n2"}));
}

TEST_P(BackfillRule, APartitionGetsOnlySoManyPromises) {
  begin(1, {"bf_job_part_count_reserve=2"});
  running(1, 1);
  for (const std::uint32_t job : {2U, 3U, 4U}) submit(job);
  EXPECT_EQ(plan(), (Lines{"2 Resources 1:00 n1", "3 Priority 2:00 n1", "4 Priority"}));
}

TEST_P(BackfillRule, EachTaskOfAnArrayIsPromisedNodesUpToACap) {
  const auto plan_with = [&](const std::string& cap) {
    begin(1, {cap});
    running(1, 1);
    submit(10, {.tasks = 3});
    submit(11);
    return plan();
  };
  EXPECT_EQ(plan_with("bf_max_job_array_resv=20").back(), "11 Priority 4:00 n1");
  EXPECT_EQ(plan_with("bf_max_job_array_resv=2").back(), "11 Priority 3:00 n1");
}

TEST_P(BackfillRule, AJobInTwoPartitionsIsPromisedNodesInEach) {
  const auto plan_with = [&](const std::string& setting) {
    begin(1, {"partition.second.PriorityTier=1", setting});
    running(1, 1);
    submit(2, {.partitions = {"batch", "second"}});
    submit(3);
    return plan();
  };
  EXPECT_EQ(plan_with("bf_one_resv_per_job=no").back(), "3 Priority 3:00 n1");
  EXPECT_EQ(plan_with("bf_one_resv_per_job=yes").back(), "3 Priority 2:00 n1");
}

TEST_P(BackfillRule, ABlockedPartitionTakesItsIdleNodesFromTheMainSchedulerAlone) {
  begin(3, {"partition.high.PriorityTier=2"});
  put_node(3);  // It leaves `high`.
  running(1, 1);
  submit(2, {.minutes = 30});
  submit(3, {.minutes = 30});
  submit(4, {.nodes = 2, .partitions = {"high"}});
  EXPECT_EQ(passes(), (Lines{"2 starts on n3", "3 backfills on n2"}));
}

TEST_P(BackfillRule, AJobThatNamesItsNodesBlocksOnlyThose) {
  begin(3);
  running(1, 1);
  submit(2, {.nodes = 2, .request = {.required_nodes = node_list(1, 2)}});
  submit(3, {.minutes = 120});
  EXPECT_EQ(passes(), Lines{"3 starts on n3"});
}

TEST_P(BackfillRule, AJobWaitsForTheEndOfAReservationThatItWouldRunInto) {
  begin(1);
  reserve(nodes(1, 1), 30, 90);
  submit(1, {.minutes = 31});
  submit(2, {.minutes = 30});
  submit(3, {.request = {.reservation = ReservationId{0}}});
  EXPECT_EQ(plan(), (Lines{"1 ReqNodeNotAvail 1:30:01 n1", "2 starts on n1", "3 Reservation"}));
  EXPECT_EQ(controller().next_admission(), at_second(30 * 60));
  at(0, 30);
  EXPECT_EQ(passes(), Lines{"3 starts on n1"});
}

TEST_P(BackfillRule, AReservationRepeats) {
  begin(1);
  reserve(nodes(1, 1), 0, 10, {.period = std::chrono::hours{1}});
  at(5, 30);
  submit(1, {.minutes = 45});
  EXPECT_EQ(plan(), Lines{"1 ReqNodeNotAvail 6:10:01 n1"});
}

TEST_P(BackfillRule, AFlexibleReservationLetsItsJobsOutsideItsNodesAndTimes) {
  begin(2);
  reserve(nodes(1, 1), 30, 90, {.is_flexible = true});
  submit(1, {.nodes = 2, .request = {.reservation = ReservationId{0}}});
  EXPECT_EQ(passes(), Lines{"1 starts on n1-2"});
}

TEST_P(BackfillRule, AJobOfAFlexibleReservationStartsOnItsNodesIfItCan) {
  for (const char* const select : {"SelectType=select/cons_tres", "SelectType=select/linear"}) {
    begin(4, {select});
    reserve(nodes(2, 3), 0, 600, {.is_flexible = true});
    for (const int job : {1, 2, 3}) submit(job, {.request = {.reservation = ReservationId{0}}});
    EXPECT_EQ(passes(), (Lines{"1 starts on n2", "2 starts on n3", "3 starts on n1"})) << select;
  }
}

TEST_P(BackfillRule, SharedNodesGoToMaintenanceAndThenToTheReservationThatMayOverlap) {
  const auto starts = [&](const Reservation& own, const Reservation& other) {
    begin(1);
    reserve(nodes(1, 1), 0, 600, own);
    reserve(nodes(1, 1), 0, 300, other, ReservationId{1});
    submit(1, {.request = {.reservation = ReservationId{0}}});
    return passes() == Lines{"1 starts on n1"};
  };
  EXPECT_FALSE(starts({}, {.may_overlap = true}));
  EXPECT_TRUE(starts({.may_overlap = true}, {}));
  EXPECT_FALSE(starts({.may_overlap = true}, {.is_maintenance = true}));
  EXPECT_TRUE(starts({.is_maintenance = true}, {.is_maintenance = true}));
}

/// Job 2 ends first, but cons_tres releases job 1 in the same batch.
TEST_P(BackfillRule, BeforeRelease25AStartWaitsForItsWholeBatchOfEnds) {
  const auto plan_in = [&](std::string_view version) {
    begin(2, {"SelectType=select/cons_tres"}, version);
    running(2, 1, {.cpus = 8});
    at(0, 0, 40);
    running(1, 2, {.cpus = 8});
    submit(3, {.cpus = 8});
    return plan();
  };
  EXPECT_EQ(plan_in("22.05"), Lines{"3 Resources 1:00:40 n1"});
  EXPECT_EQ(plan_in("25.05"), Lines{"3 Resources 1:00 n1"});
}

TEST_P(BackfillRule, AJobThatOverrunsIsExpectedToEndAfterKillWait) {
  begin(1);
  running(1, 1);
  at(1, 0, 10);
  submit(2);
  EXPECT_EQ(plan(), Lines{"2 Resources 1:00:30 n1"});
}

TEST_P(BackfillRule, AMinimumTimeOnWholeNodesIsStretchedUpToThePromise) {
  begin(2);
  submit(1, {.minutes = 45});
  submit(2, {.nodes = 2});
  submit(3, {.minutes = 120, .details = {.time_min = std::chrono::minutes{20}}});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1", "3 backfills on n2"}));
  EXPECT_EQ(controller().running().at({3}).limit_ends, at_second(45 * 60));
}

TEST_P(BackfillRule, ABlockedJobOfAReservationBlocksOnlyThatUnlessItIsFlexible) {
  const auto started_with = [&](bool is_flexible) {
    begin(3);
    reserve(nodes(1, 2), 0, 600, {.is_flexible = is_flexible});
    running(1, 1);
    const Request reserved{.reservation = ReservationId{0}};
    submit(2, {.nodes = is_flexible ? 3U : 2U, .request = reserved});
    submit(3, {.minutes = 10, .request = reserved});
    submit(4, {.minutes = 10});
    return passes();
  };
  EXPECT_EQ(started_with(false), (Lines{"4 starts on n3", "3 backfills on n2"}));
  EXPECT_EQ(started_with(true), (Lines{"3 backfills on n2", "4 backfills on n3"}));
}

TEST_P(BackfillRule, ARunningJobIsNeverExpectedToEndMoreThanAYearAhead) {
  begin(1);
  running(1, 1, {.minutes = 2 * 8760 * 60});
  submit(2);
  EXPECT_EQ(plan(), Lines{"2 Resources 8760:00"});
  at(10, 0);
  EXPECT_EQ(plan(), Lines{"2 Resources 8770:00"});
}

}  // namespace
}  // namespace fairwarp::slurm
