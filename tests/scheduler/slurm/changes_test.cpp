// What a live controller makes of each kind of change.

#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

using LiveChange = Timeline;
INSTANTIATE_TEST_SUITE_P(On, LiveChange, host_backends(), backend_label);

TEST_P(LiveChange, RunningJobsKeepTheirNodesAsOthersComeAndGo) {
  begin(4);
  submit(1, {.nodes = 2});
  submit(2, {.cpus = 6, .minutes = 30});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1-2", "2 starts on n3"}));
  controller().remove_node(0);
  controller().remove_node(3);
  submit(3, {.nodes = 2});
  EXPECT_EQ(plan(), Lines{"3 Resources 1:00 n2-3"});
  put_node(9);
  EXPECT_EQ(plan(), Lines{"3 Resources 0:30 n3,9"});
}

TEST_P(LiveChange, AJobAndAReservationMayComeBeforeTheirNodes) {
  begin(1);
  running(1, 2);
  reserve(nodes(3, 3), 0, 30);
  submit(2, {.nodes = 2});
  EXPECT_EQ(plan(), Lines{"2 PartitionNodeLimit"});
  put_node(2);
  put_node(3);
  EXPECT_EQ(plan(), Lines{"2 Resources 0:30:01 n1,3"});
}

TEST_P(LiveChange, NamedNodesAreFollowedWhenTheirNumbersShift) {
  begin(4);
  submit(1, {.request = {.required_nodes = node_list(1, 1)}});
  submit(2, {.request = {.required_nodes = node_list(4, 4)}});
  submit(3, {.request = {.excluded_nodes = node_list(2, 2)}});
  controller().remove_node(0);
  EXPECT_EQ(plan(), (Lines{"2 starts on n4", "3 starts on n3", "1 ReqNodeNotAvail"}));
}

TEST_P(LiveChange, AFailedNodeLosesItsJobsAndStaysOutWhileOthersLeave) {
  begin(4);
  running(1, 2);
  running(2, 3, {.details = {.refuses_requeue = true}});
  const NodeSet down = NodeSet::of(4, node_list(2, 3));
  controller().change_nodes(down, down, now());
  controller().remove_node(0);
  submit(3);
  EXPECT_EQ(passes(), (Lines{"1 REQUEUED", "2 NODE_FAIL", "3 starts on n4"}));
}

TEST_P(LiveChange, ANodeThatTwoJobsHaveWholeIsFreeOnceBothAreGone) {
  begin(1);
  running(1, 1, {.minutes = 30});
  running(2, 1);
  submit(3);
  EXPECT_EQ(plan(), Lines{"3 Resources 1:00 n1"});
  remove(2);
  EXPECT_EQ(plan(), Lines{"3 Resources 0:30 n1"});
}

TEST_P(LiveChange, TheFirstJobToShareANodeLeavesRoomForAnother) {
  begin(2);
  submit(1);
  passes();
  running(2, 2, {.cpus = 4});
  submit(3, {.cpus = 4});
  EXPECT_EQ(passes(), Lines{"3 starts on n2"});
}

TEST_P(LiveChange, APassSeesAMovedReservationWithoutAnAdmission) {
  begin(1);
  reserve(nodes(1, 1), 0, 60);
  submit(1, {.request = {.reservation = ReservationId{0}}});
  controller().admit(now());
  reserve(nodes(1, 1), 60, 120);
  std::vector<JobStart> starts;
  controller().run_main_scheduler(now(), kWholeQueue, starts);
  EXPECT_TRUE(starts.empty());
  EXPECT_EQ(plan(), Lines{"1 Reservation"});
}

TEST_P(LiveChange, ARemovedPartitionLeavesAJobItsOthers) {
  begin(1, {"partition.high.PriorityTier=2"});
  submit(1, {.partitions = {"high"}});
  submit(2, {.partitions = {"high", "batch"}});
  controller().remove_partition(PartitionId{1});
  EXPECT_EQ(plan(), (Lines{"2 starts on n1", "1 PartitionNodeLimit"}));
}

TEST_P(LiveChange, AKeyThatIsUsedAgainAfterAWithdrawalIsAnotherJob) {
  begin(3, {"bf_max_job_test=2"});
  running(1, 1, {.minutes = 600});
  submit(2, {.nodes = 3});
  submit(3, {.nodes = 2, .minutes = 700});
  submit(4, {.nodes = 2, .minutes = 10});
  EXPECT_EQ(passes(), Lines{});
  controller().withdraw(*controller().waiting(JobKey{3}), Ending::kCancelled, {}, now());
  submit(3, {.nodes = 2, .minutes = 10});
  EXPECT_EQ(passes(), (Lines{"3 CANCELLED", "3 backfills on n2-3"}));
}

TEST_P(LiveChange, ANewLimitCountsTheJobsThatRunAlreadyAndFollowsAMove) {
  begin(2);
  running(1, 1);
  submit(2, {.user = "bob"});
  EXPECT_EQ(plan(), Lines{"2 starts on n2"});
  Association lab = association("lab");
  lab.rules.limits.set({.kind = LimitKind::kGrpJobs, .value = 1});
  put(lab);
  EXPECT_EQ(plan(), Lines{"2 AssocGrpJobsLimit"});
  Association ann = association("ann");
  ann.parent = assoc("other");
  put(ann);
  EXPECT_EQ(plan(), Lines{"2 starts on n2"});
}

TEST_P(LiveChange, AJobAgesFromTheAdmissionAfterItsLimitIsLifted) {
  begin(1, {"user.ann.MaxJobsAccrue=1"});
  running(1, 1);
  submit(2);
  submit(3);
  passes();
  at(0, 30);
  Association ann = association("ann");
  ann.rules = {};
  put(ann);
  passes();
  EXPECT_EQ(controller().waiting(JobKey{3})->accrue, now());
}

TEST_P(LiveChange, UsedMinutesLoseNothingToAChangeOfTheSite) {
  begin(1, {"account.lab.GrpTRESMins=cpu=1", "PriorityDecayHalfLife=0"});
  for (const std::uint32_t job : {1U, 2U}) {
    running(job, 1, {.cpus = 1});
    at(0, 0, 30 * static_cast<int>(job));
    finish(job);
    controller().put_partition(PartitionId{0}, {.name = "batch"});
  }
  submit(3);
  EXPECT_EQ(plan(), Lines{"3 AssocGrpCPUMinutesLimit"});
}

TEST_P(LiveChange, UsedMinutesOfAnIdleAccountGoOnDecayingAfterAChangeOfTheSite) {
  begin(1, {"account.lab.GrpTRESMins=cpu=15", "PriorityDecayHalfLife=5"});
  running(1, 1);
  at(0, 5);
  finish(1);  // Its 40 CPU-minutes have decayed to 20.
  controller().put_partition(PartitionId{0}, {.name = "batch"});
  controller().close_period(now());
  submit(2);
  EXPECT_EQ(plan(), Lines{"2 starts on n1"});
}

TEST_P(LiveChange, ANewAssociationHasNothingOfTheOneWhoseIdItGets) {
  begin(2, {"user.ann.GrpWall=10", "PriorityDecayHalfLife=0"});
  running(1, 1);
  at(0, 10);
  finish(1);
  controller().close_period(now());
  const AssocId id = assoc("ann");
  Association dee = association("ann");
  dee.name = "dee";
  dee.rules.limits.set({.kind = LimitKind::kMaxJobs, .value = 1});
  controller().remove_association(id);
  EXPECT_EQ(controller().add_association(dee, UserId{99}), id);
  EXPECT_EQ(controller().accounting().usage()[index(id)], 0);
  submit(2, {.user = "dee"});
  submit(3, {.user = "dee"});
  EXPECT_EQ(plan(), (Lines{"2 starts on n1", "3 AssocMaxJobsLimit"}));
}

TEST_P(LiveChange, ASingletonFollowsItsAssociationToAnotherUser) {
  begin(3);
  const JobDetails singleton{.name = "x", .dependencies = {{Dependency::Kind::kSingleton}}};
  submit(1, {.details = singleton});
  submit(2, {.user = "bob", .details = {.name = "x"}});
  submit(3, {.details = singleton});
  EXPECT_EQ(passes(), (Lines{"1 starts on n1", "2 starts on n2"}));
  controller().put_association(assoc("ann"), association("ann"), UserId{99});
  controller().put_association(assoc("bob"), association("bob"), UserId{99});
  finish(1);
  EXPECT_EQ(plan(), Lines{"3 Dependency"});
  controller().put_association(assoc("bob"), association("bob"), UserId{98});
  EXPECT_EQ(plan(), Lines{"3 starts on n1"});
}

TEST_P(LiveChange, APlannedDraftLeavesNoTraceInDependencies) {
  begin(2);
  const Ask on_failure{.details = {.dependencies = {{Dependency::Kind::kAfterNotOk, 1}}}};
  controller().expect(submission(2, on_failure));
  WaitingJob draft = controller().draft({1}, submission(1, {}));
  EXPECT_EQ(controller().plan(now(), controller().draft_entries(draft)).started.size(), 1);
  submit(2, on_failure);
  EXPECT_EQ(passes(), Lines{"2 starts on n1"});
}

TEST_P(LiveChange, RequestsThatNoJobHasAreFreed) {
  begin(2);
  submit(1, {.cpus = 1});
  passes();
  submit(2, {.cpus = 2});
  Request request{.partitions = {PartitionId{0}}, .qos = {QosId{0}}};
  for (request.cpus = 100; request.cpus < 8'400; ++request.cpus) controller().add_request(request);
  controller().forget_unused_requests();
  EXPECT_EQ(controller().site().requests.count(), 2);
  submit(3, {.cpus = 8});
  EXPECT_EQ(passes(), (Lines{"2 starts on n1", "3 starts on n2"}));
}

TEST_P(LiveChange, AJobThatIsPutLateTakesItsPlaceBySubmissionInALongQueue) {
  begin(1);
  for (std::uint32_t job = 10; job < 110; ++job) {
    at(0, static_cast<int>(job));
    submit(job);
  }
  controller().admit(now());
  for (const std::uint32_t job : {2U, 1U}) {
    Submission late = submission(job, {});
    late.submit = at_second(10 * 60 + 30);
    controller().put_job({job}, late);
  }
  std::vector<std::uint64_t> head;
  for (const RankedEntry entry : controller().rank(now(), 4)) {
    head.push_back(controller().queue().peek(entry.id).job->id.value);
  }
  EXPECT_EQ(head, (std::vector<std::uint64_t>{10, 1, 2, 11}));
}

TEST_P(LiveChange, ARequeuedJobHasNotEndedAndGoesBehindItsEquals) {
  begin(1);
  submit(1);
  submit(2, {.details = {.dependencies = {{Dependency::Kind::kAfterAny, 1}}}});
  EXPECT_EQ(passes(), Lines{"1 starts on n1"});
  controller().change_nodes(NodeSet::none(1), NodeSet::all(1), now());
  controller().requeue({1}, submission(1, {}));
  submit(3);
  EXPECT_EQ(plan(), (Lines{"3 starts on n1", "1 Resources 1:00 n1", "2 Dependency"}));
}

TEST_P(LiveChange, AReadersAdditionsKeepTheirIdsAndANamesakeIsTheSameUser) {
  begin(2);
  Site grown = controller().site();
  const QosId qos = grown.ensure_qos("one");
  grown.qos[qos].limits.set({.kind = LimitKind::kMaxJobsPerUser, .value = 1});
  const AssocId second = grown.associations.add_user("ann", assoc("other"));
  const RequestId request = grown.requests.add({.partitions = {PartitionId{0}}, .qos = {qos}});
  const AssocId first = assoc("ann");
  controller().take_additions(grown);
  controller().put_job({1}, {.number = 1, .assoc = first, .request = request});
  controller().put_job({2}, {.number = 2, .assoc = second, .request = request});
  EXPECT_EQ(plan(), (Lines{"1 starts on n1", "2 QOSMaxJobsPerUserLimit"}));
}

}  // namespace
}  // namespace fairwarp::slurm
