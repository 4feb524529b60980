// The rules of preemption.

#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

using PreemptionRule = Timeline;
INSTANTIATE_TEST_SUITE_P(On, PreemptionRule, host_backends(), backend_label);

/// The partition `high` may preempt `batch`.
Lines by_partition(Lines more = {}) {
  more.insert(more.begin(), {"PreemptType=preempt/partition_prio", "PreemptMode=CANCEL",
                             "partition.high.PriorityTier=2"});
  return more;
}

TEST_P(PreemptionRule, AJobPreemptsOnlyIfItFitsNowhereElseAndTakesTheSmallestVictim) {
  begin(4, by_partition());
  running(1, 1, {.nodes = 2});
  running(2, 3);
  at(0, 1);
  submit(3, {.partitions = {"high"}});
  EXPECT_EQ(passes(), Lines{"3 starts on n4"});
  submit(4, {.partitions = {"high"}});
  EXPECT_EQ(plan(), (Lines{"4 starts on n3", "2 is preempted at 0:01"}));
  EXPECT_EQ(passes(), (Lines{"2 PREEMPTED", "4 starts on n3"}));
}

TEST_P(PreemptionRule, JobsThatAreNotOnTheChosenNodesAreSpared) {
  begin(4, by_partition());
  running(1, 1);
  running(2, 2, {.nodes = 3});
  at(0, 1);
  submit(3, {.nodes = 3, .partitions = {"high"}});
  EXPECT_EQ(passes(), (Lines{"2 PREEMPTED", "3 starts on n2-4"}));
}

TEST_P(PreemptionRule, TheYoungestMayGoFirst) {
  begin(2, by_partition({"preempt_youngest_first=yes"}));
  running(1, 1);
  at(0, 1);
  running(2, 2);
  at(0, 2);
  submit(3, {.partitions = {"high"}});
  EXPECT_EQ(passes(), (Lines{"2 PREEMPTED", "3 starts on n2"}));
}

TEST_P(PreemptionRule, AQosPreemptsThoseThatItNamesFromTheLowestUp) {
  begin(3, {"PreemptType=preempt/qos", "PreemptMode=REQUEUE", "qos.low.Priority=1",
            "qos.mid.Priority=2", "qos.top.Preempt=low,mid"});
  running(1, 1);
  running(2, 2, {.qos = "mid", .details = {.refuses_requeue = true}});
  running(3, 3, {.qos = "low"});
  at(0, 1);
  submit(12, {.qos = "top", .tasks = 3});
  EXPECT_EQ(passes(), (Lines{"3 REQUEUED", "2 PREEMPTED", "10 starts on n3", "11 starts on n2"}));
}

TEST_P(PreemptionRule, WithinAQosAJobPreemptsThoseOfLowerPriority) {
  begin(1, {"PreemptType=preempt/qos", "PreemptMode=CANCEL", "qos.normal.PreemptMode=WITHIN"});
  submit(1, {.details = {.fixed_priority = 10}});
  passes();
  at(0, 1);
  submit(2, {.details = {.fixed_priority = 10}});
  EXPECT_EQ(passes(), Lines{});
  submit(3, {.details = {.fixed_priority = 11}});
  EXPECT_EQ(passes(), (Lines{"1 PREEMPTED", "3 starts on n1"}));
}

TEST_P(PreemptionRule, AJobIsExemptForItsFirstMinutes) {
  begin(1, by_partition({"PreemptExemptTime=10"}));
  running(1, 1);
  submit(2, {.partitions = {"high"}});
  at(0, 9, 59);
  EXPECT_EQ(passes(), Lines{});
  at(0, 10);
  EXPECT_EQ(passes(), (Lines{"1 PREEMPTED", "2 starts on n1"}));
}

TEST_P(PreemptionRule, AGraceTimeRunsFromTheNoticeAndAPlanGivesNone) {
  begin(2, by_partition({"partition.batch.GraceTime=300"}));
  running(1, 1);
  running(2, 2);
  at(0, 1);
  submit(3, {.partitions = {"high"}});
  EXPECT_EQ(plan().back(), "1 is preempted at 0:06");
  EXPECT_EQ(controller().next_grace_end(), kNever);
  at(0, 2);
  EXPECT_EQ(passes(), Lines{});
  at(0, 6, 59);
  EXPECT_EQ(passes(), Lines{});
  at(0, 7);
  EXPECT_EQ(passes(), (Lines{"1 PREEMPTED", "3 starts on n1"}));
  EXPECT_EQ(controller().next_grace_end(), kNever);
}

TEST_P(PreemptionRule, AShortenedGraceTimeReplacesTheNotice) {
  begin(1, by_partition({"partition.batch.GraceTime=600"}));
  running(1, 1);
  at(0, 1);
  submit(2, {.partitions = {"high"}});
  passes();
  EXPECT_EQ(controller().next_grace_end(), at_second(11 * 60));
  controller().put_partition(PartitionId{0}, {.name = "batch"});
  EXPECT_EQ(passes(), (Lines{"1 PREEMPTED", "2 starts on n1"}));
  EXPECT_EQ(controller().next_grace_end(), kNever);
}

TEST_P(PreemptionRule, AJobMayBePutInAPartitionOrQosThatNoPassHasSeen) {
  for (const char* type : {"PreemptType=preempt/partition_prio", "PreemptType=preempt/qos"}) {
    begin(2, by_partition({type}));
    submit(1, {.partitions = {"high"}});
    passes();
    controller().put_partition(PartitionId{2}, {.name = "new", .tier = 3});
    controller().put_qos(QosId{1}, {.name = "new"});
    controller().put_running({2},
                             {.submission = submission(2, {.partitions = {"new"}, .qos = "new"}),
                              .partition = PartitionId{2},
                              .qos = QosId{1},
                              .allocation = {node_list(2, 2)},
                              .limit_ends = at_second(30 * 60)},
                             now());
    submit(3);
    EXPECT_EQ(plan(), Lines{"3 Resources 0:30 n2"}) << type;
  }
}

}  // namespace
}  // namespace fairwarp::slurm
