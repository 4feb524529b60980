// The limits of associations, QOS and partitions, and the gates that jobs set themselves.

#include "scheduler/slurm/controller/refusal.hpp"
#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

using LimitRule = Timeline;
INSTANTIATE_TEST_SUITE_P(On, LimitRule, host_backends(), backend_label);

struct LimitCase {
  /// It lacks its value.
  std::string setting;
  std::string reason;
  /// The most that holds back a second job of 2 nodes, 16 CPUs and an hour while the first runs.
  int value;
};

TEST_P(LimitRule, EachLimitHoldsAJobThatIsJustOverItAndGivesItsReason) {
  const std::vector<LimitCase> cases{
      {"account.lab.GrpJobs=", "AssocGrpJobsLimit", 1},
      {"qos.normal.GrpJobs=", "QOSGrpJobsLimit", 1},
      {"user.ann.MaxJobs=", "AssocMaxJobsLimit", 1},
      {"qos.normal.MaxJobsPerUser=", "QOSMaxJobsPerUserLimit", 1},
      {"qos.normal.MaxJobsPerAccount=", "MaxJobsPerAccount", 1},
      {"account.lab.MaxWall=", "AssocMaxWallDurationPerJobLimit", 59},
      {"account.lab.GrpTRES=cpu=", "AssocGrpCpuLimit", 31},
      {"qos.normal.GrpTRES=node=", "QOSGrpNodeLimit", 3},
      {"account.lab.GrpTRESRunMins=cpu=", "AssocGrpCPURunMinutesLimit", 2 * 16 * 60 - 1},
      {"qos.normal.MaxTRESMins=cpu=", "QOSMaxCpuMinutesPerJobLimit", 16 * 60 - 1},
      {"qos.normal.MaxTRES=cpu=", "QOSMaxCpuPerJobLimit", 15},
      {"user.ann.MaxTRES=node=", "AssocMaxNodePerJobLimit", 1},
      {"qos.normal.MaxTRESPerNode=cpu=", "QOSMaxCpuPerNode", 7},
      {"qos.normal.MaxTRESPerUser=cpu=", "QOSMaxCpuPerUserLimit", 31},
      {"qos.normal.MaxTRESPerAccount=cpu=", "MaxCpuPerAccount", 31},
      {"qos.normal.MaxTRESRunMinsPerUser=cpu=", "MaxCpuRunMinsPerUser", 2 * 16 * 60 - 1},
  };
  for (const LimitCase& limit : cases) {
    const auto outcome_with = [&](int most) {
      begin(4, {limit.setting + std::to_string(most)});
      running(1, 1, {.nodes = 2});
      submit(2, {.nodes = 2});
      return plan();
    };
    EXPECT_EQ(outcome_with(limit.value), Lines{"2 " + limit.reason}) << limit.setting;
    EXPECT_EQ(outcome_with(limit.value + 1), Lines{"2 starts on n3-4"}) << limit.setting;
  }
}

TEST_P(LimitRule, AGroupLimitHoldsAtEveryAncestorAndBlocksNobodyElse) {
  begin(4, {"account.lab.GrpJobs=1", "user.bob.GrpJobs=5"});
  submit(1);
  submit(2, {.user = "bob"});
  submit(3, {.user = "cy"});
  EXPECT_EQ(plan(), (Lines{"1 starts on n1", "2 AssocGrpJobsLimit", "3 starts on n2"}));
  passes();
  finish(1);
  EXPECT_EQ(passes(), Lines{"2 starts on n1"});
}

TEST_P(LimitRule, TheFirstLevelThatSetsALimitWinsEvenIfItIsLooser) {
  const auto tasks_started = [&](const Lines& settings) {
    begin(8, settings);
    submit(10, {.tasks = 8});
    return passes().size();
  };
  Lines settings{"account.lab.MaxJobs=1"};
  EXPECT_EQ(tasks_started(settings), 1);
  settings.emplace_back("user.ann.MaxJobs=2");
  EXPECT_EQ(tasks_started(settings), 2);
  settings.emplace_back("qos.normal.MaxJobsPerUser=3");
  EXPECT_EQ(tasks_started(settings), 3);
  settings.insert(settings.end(), {"qos.part.MaxJobsPerUser=4", "partition.batch.QOS=part"});
  EXPECT_EQ(tasks_started(settings), 4);
  settings.emplace_back("qos.normal.Flags=OverPartQOS");
  EXPECT_EQ(tasks_started(settings), 3);
  settings.emplace_back("AccountingStorageEnforce=associations");
  EXPECT_EQ(tasks_started(settings), 8);
}

TEST_P(LimitRule, ANodeCountsOnceHoweverManyOfAGroupsJobsShareIt) {
  begin(2, {"account.lab.GrpTRES=node=1"});
  submit(1, {.cpus = 4});
  submit(2, {.cpus = 4, .user = "bob"});
  submit(3, {.cpus = 4});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1", "2 starts on n1"}));
  EXPECT_EQ(plan(), Lines{"3 AssocGrpNodeLimit"});
}

TEST_P(LimitRule, TheTimeAheadOfRunningJobsShrinksOnlyWhenAPeriodCloses) {
  begin(2, {"account.lab.GrpTRESRunMins=cpu=920"});  // That is 8 CPUs for 115 minutes.
  submit(1);
  submit(2);
  EXPECT_EQ(passes(), Lines{"1 starts on n1"});
  at(0, 5);
  EXPECT_EQ(passes(), Lines{});
  controller().close_period(now());
  EXPECT_EQ(passes(), Lines{"2 starts on n2"});
}

TEST_P(LimitRule, SafeNeedsRoomForTheWholeTimeLimit) {
  const auto plan_under = [&](const std::string& enforced) {
    begin(2, {"account.lab.GrpWall=100", "AccountingStorageEnforce=" + enforced});
    submit(1);
    submit(2, {.minutes = 41});
    submit(3, {.minutes = 40});
    return plan();
  };
  EXPECT_EQ(plan_under("limits")[1], "2 starts on n2");
  EXPECT_EQ(plan_under("safe"), (Lines{"1 starts on n1", "2 AssocGrpWallLimit", "3 starts on n2"}));
}

TEST_P(LimitRule, UsedMinutesDecayUnlessTheQosSaysNot) {
  const auto after_a_half_life = [&](const std::string& flags) {
    begin(1, {"qos.normal.GrpTRESMins=cpu=100", "qos.normal.Flags=" + flags,
              "PriorityDecayHalfLife=5"});
    const std::pair used{QosId{0}, Usage{.tres_minutes = {{kCpuTres, 150}}}};
    controller().set_limit_usage({}, {&used, 1});
    submit(1);
    EXPECT_EQ(plan(), Lines{"1 QOSGrpCPUMinutesLimit"});
    at(0, 5);
    controller().close_period(now());
    return plan();
  };
  EXPECT_EQ(after_a_half_life("None"), Lines{"1 starts on n1"});
  EXPECT_EQ(after_a_half_life("NoDecay"), Lines{"1 QOSGrpCPUMinutesLimit"});
}

TEST_P(LimitRule, WithAssocLimitStopAJobAtALimitClosesItsPartition) {
  begin(2, {"user.ann.MaxTRES=cpu=4", "assoc_limit_stop=yes"});
  submit(1);
  submit(2, {.user = "bob"});
  EXPECT_EQ(passes(), Lines{"2 backfills on n1"});
}

TEST_P(LimitRule, OnlyJobsWithAPlaceAgeAndAPlaceGoesToTheNextInLine) {
  begin(1, {"user.ann.MaxJobsAccrue=1"});
  running(1, 1);
  for (const std::uint32_t job : {2U, 3U, 4U}) submit(job);
  passes();
  EXPECT_EQ(controller().waiting(JobKey{2})->accrue, now());
  EXPECT_EQ(controller().waiting(JobKey{3})->accrue, kNever);
  at(0, 10);
  remove(2);
  passes();
  EXPECT_EQ(controller().waiting(JobKey{3})->accrue, now());
  EXPECT_EQ(controller().waiting(JobKey{4})->accrue, kNever);
}

TEST_P(LimitRule, APartitionBarsJobsThatBreakItsOwnRules) {
  const auto outcome_with = [&](const Lines& settings) {
    begin(4, settings);
    submit(1, {.nodes = 2});
    return plan().front();
  };
  EXPECT_EQ(outcome_with({"partition.batch.MaxTime=59"}), "1 PartitionTimeLimit");
  EXPECT_EQ(outcome_with({"partition.batch.MaxTime=59", "qos.normal.Flags=PartitionTimeLimit"}),
            "1 starts on n1-2");
  EXPECT_EQ(outcome_with({"partition.batch.MaxNodes=1"}), "1 PartitionNodeLimit");
  EXPECT_EQ(outcome_with({"partition.batch.State=DOWN"}), "1 PartitionDown");
  EXPECT_EQ(outcome_with({"partition.batch.State=INACTIVE"}), "1 PartitionInactive");
  EXPECT_EQ(outcome_with({"partition.batch.AllowAccounts=other"}), "1 AccountNotAllowed");
  EXPECT_EQ(outcome_with({"partition.batch.DenyQos=normal"}), "1 QOSNotAllowed");
  EXPECT_EQ(outcome_with({"partition.batch.ReqResv=YES"}), "1 Reservation");
  EXPECT_EQ(outcome_with({"partition.batch.MaxMemPerNode=50"}), "1 MaxMemPerLimit");
}

TEST_P(LimitRule, AJobThatLacksALicenceBlocksNobody) {
  begin(3);
  controller().set_licenses({{tres("license/cad"), 3}});
  const Ask two{.request = {.licenses = {{tres("license/cad"), 2}}}};
  submit(1, two);
  submit(2, two);
  submit(3);
  EXPECT_EQ(passes(), (Lines{"1 starts on n1", "3 starts on n2"}));
  EXPECT_EQ(plan(), Lines{"2 Licenses"});
  controller().set_licenses({{tres("license/cad"), 4}});
  EXPECT_EQ(passes(), Lines{"2 starts on n3"});
}

TEST_P(LimitRule, AThrottleCapsTheRunningTasks) {
  begin(4);
  submit(13, {.tasks = 4, .details = {.throttle = 2}});
  EXPECT_EQ(passes(), (Lines{"10 starts on n1", "11 starts on n2"}));
  EXPECT_EQ(plan(), Lines{"13 JobArrayTaskLimit"});
  finish(10);
  EXPECT_EQ(passes(), Lines{"12 starts on n1"});
}

TEST_P(LimitRule, DependenciesFollowTheStartAndTheEndOfAnotherJob) {
  using enum Dependency::Kind;
  const auto on_job_1 = [](Dependency::Kind kind, Duration delay = {}) {
    return Ask{.details = {.dependencies = {{.kind = kind, .number = 1, .delay = delay}}}};
  };
  begin(4);
  submit(1);
  submit(2, on_job_1(kAfter, std::chrono::minutes{10}));
  submit(3, on_job_1(kAfterAny));
  submit(4, on_job_1(kAfterOk));
  submit(5, on_job_1(kAfterNotOk));
  EXPECT_EQ(passes(), Lines{"1 starts on n1"});
  at(0, 9, 59);
  EXPECT_EQ(passes(), Lines{});
  at(0, 10);
  EXPECT_EQ(passes(), Lines{"2 starts on n2"});
  finish(1, false);
  EXPECT_EQ(passes(), (Lines{"3 starts on n1", "5 starts on n3"}));
  EXPECT_EQ(plan(), Lines{"4 DependencyNeverSatisfied"});
}

TEST_P(LimitRule, EachTaskWaitsForTheTaskWithItsIndex) {
  begin(4);
  submit(11, {.tasks = 2});
  submit(21, {.tasks = 2, .details = {.dependencies = {{Dependency::Kind::kAfterCorr, 11}}}});
  EXPECT_EQ(passes(), (Lines{"10 starts on n1", "11 starts on n2"}));
  finish(10);
  EXPECT_EQ(passes(), Lines{"20 starts on n1"});
  finish(11);
  EXPECT_EQ(passes(), Lines{"21 starts on n2"});
}

TEST_P(LimitRule, AResetClearsUsedMinutesEvenWithNoDecay) {
  begin(1, {"qos.normal.GrpWall=10", "qos.normal.Flags=NoDecay", "PriorityDecayHalfLife=0",
            "PriorityUsageResetPeriod=DAILY"});
  at(1, 0);
  running(1, 1);
  at(1, 10);
  finish(1);
  Site site = controller().site();
  controller().ledger().save_usage(site);
  EXPECT_EQ(site.qos[QosId{0}].usage.wall_minutes, 10);

  submit(2);
  at(23, 55);
  controller().close_period(now());
  EXPECT_EQ(passes(), Lines{});
  const Reason reason = controller().reason_of(*controller().waiting(JobKey{2}));
  EXPECT_EQ(reason_name(reason, site.tres), "QOSGrpWallLimit");
  EXPECT_TRUE(controller().ledger().fades(reason.breach));
  at(24, 0);
  controller().close_period(now());
  EXPECT_EQ(passes(), Lines{"2 starts on n1"});
}

TEST_P(LimitRule, UsageThatIsSetReplacesThatOfOneAssociation) {
  begin(2,
        {"user.ann.GrpTRESMins=cpu=80", "user.bob.GrpTRESMins=cpu=80", "PriorityDecayHalfLife=0"});
  running(1, 1);
  running(2, 2, {.user = "bob"});
  at(0, 10);
  finish(1);
  finish(2);
  const std::pair used{assoc("bob"), Usage{.tres_minutes = {{kCpuTres, 79}}}};
  controller().set_limit_usage({&used, 1}, {});
  submit(3);
  submit(4, {.user = "bob"});
  EXPECT_EQ(plan(), (Lines{"3 AssocGrpCPUMinutesLimit", "4 starts on n1"}));
}

TEST_P(LimitRule, BillingFollowsThePartitionsWeights) {
  begin(2, {"partition.batch.TRESBillingWeights=CPU=2,Mem=0.01", "account.lab.GrpTRES=billing=15"});
  submit(1, {.cpus = 4});  // With its 400 MiB it is billed 12.
  submit(2, {.cpus = 2});
  submit(3, {.cpus = 1});
  EXPECT_EQ(plan(), (Lines{"1 starts on n1", "2 AssocGrpBilling", "3 starts on n1"}));
}

TEST_P(LimitRule, TheTimeAheadOfAnOutsideJobShrinksWithTheClock) {
  begin(2, {"account.lab.GrpTRESRunMins=cpu=920"});  // That is 8 CPUs for 115 minutes.
  RunningJob outside{.submission = submission(1, {}),
                     .keyed = KeyedAllocation{nodes(1, 1)},
                     .limit_ends = at_second(3600)};
  outside.submission.outside.emplace();
  controller().put_running({1}, outside, now());
  submit(2);
  at(0, 4);
  EXPECT_EQ(plan(), Lines{"2 AssocGrpCPURunMinutesLimit"});
  at(0, 5);
  EXPECT_EQ(plan(), Lines{"2 starts on n2"});
}

TEST_P(LimitRule, ASubmissionIsRefusedForItsCountOrWithDenyOnLimit) {
  const auto refusal = [&](const Ask& ask) {
    WaitingJob job = controller().draft({99}, submission(99, ask));
    const Reason reason = refusal_of(controller(), controller().draft_entries(job));
    return reason_name(reason, controller().site().tres);
  };
  begin(2, {"user.ann.MaxSubmitJobs=3", "user.ann.MaxWall=60", "qos.strict.Flags=DenyOnLimit"});
  submit(11, {.tasks = 2});
  passes();
  EXPECT_EQ(refusal({.minutes = 61}), "None");
  EXPECT_EQ(refusal({.minutes = 61, .qos = "strict"}), "AssocMaxWallDurationPerJobLimit");
  EXPECT_EQ(refusal({.tasks = 2}), "AssocMaxSubmitJobLimit");
  finish(10);
  EXPECT_EQ(refusal({.tasks = 2}), "None");
}

}  // namespace
}  // namespace fairwarp::slurm
