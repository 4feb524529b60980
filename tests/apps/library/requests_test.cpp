// Shared nodes, limits, licences, reservations, switches, preemption and arrays, on cases that can
// be checked by hand.

#include <array>
#include <span>
#include <utility>

#include "tests/apps/library/engine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

Rules sharing_rules(Lines settings = {}) {
  settings.insert(settings.begin(), {"SelectType=select/cons_tres",
                                     "SelectTypeParameters=CR_Core_Memory", "DefMemPerCPU=100"});
  return {std::move(settings), "batch,empty", "normal,high",
          "mem,gres/gpu,gres/gpu:a100,license/x"};
}

/// Users 11 and 12 of account 1, and nodes 1 to 4 with 8 CPUs and 1000 MiB. Node 4 has the feature
/// `ib` and three GPUs, of which two are of the type `a100`.
class SharingEngine : public Engine {
 public:
  explicit SharingEngine(Lines settings = {}) : Engine(sharing_rules(std::move(settings))) {
    put({{.id = 1, .shares = 1},
         {.id = 11, .parent = 1, .user = 1, .is_user = 1, .shares = 1},
         {.id = 12, .parent = 1, .user = 2, .is_user = 1, .shares = 1}});
    for (const std::uint64_t id : {1, 2, 3})
      put({OwnNode{{.id = id, .cpus = 8}, {0}, {1000, 0, 0, 0}}});
    put({OwnNode{{.id = 4, .cpus = 8, .features = "ssd,ib"}, {0}, {1000, 3, 2, 0}}});
  }
};

/// A queued job of user 11, for an hour.
OwnJob asking(std::uint64_t id, OwnRequest request, std::uint32_t nodes = 1) {
  OwnJob job = job_of(id, nodes, 60);
  job.asks = std::move(request);
  return job;
}

/// A job of user 11 that runs from 0 to 3600.
OwnJob holding(std::uint64_t id, fairwarp_range nodes, OwnShare share) {
  return {{.id = id, .state = FAIRWARP_RUNNING, .association = 11, .end = 3600},
          {0},
          {},
          {nodes},
          OwnRequest{},
          {std::move(share)}};
}

TEST(LibraryRequests, SharesOutCpusAndMemory) {
  const SharingEngine engine;
  OwnJob brief = asking(4, {{.tasks = 2}});
  brief.time_limit_minutes = 30;
  engine.put({holding(1, {1, 1}, {6, {100, 0, 0, 0}}), holding(2, {2, 4}, {8}),
              asking(3, {{.memory_per_node = 901}}), brief});
  EXPECT_EQ(engine.plan(0), (Lines{"3/0 3600 1-1", "4/0 now 1-1*2"}));
  EXPECT_EQ(engine.reasons({1, 3, 4}), (Lines{"None", "Resources", "None"}));
}

TEST(LibraryRequests, SizesAJobAsSbatchDoes) {
  const SharingEngine engine;
  const auto plan_of = [&](fairwarp_request request, std::uint32_t nodes) {
    engine.put({asking(1, {request}, nodes)});
    return engine.plan(0).at(0);
  };
  EXPECT_EQ(plan_of({.max_nodes = FAIRWARP_UNLIMITED, .tasks = 16}, 1), "1/0 now 1-2*8");
  EXPECT_EQ(plan_of({.tasks = 9}, 2), "1/0 now 1-1*8 2-2*1");
  EXPECT_EQ(plan_of({.tasks_per_node = 2, .cpus_per_task = 3}, 3), "1/0 now 1-3*6");
  EXPECT_EQ(plan_of({.max_nodes = 9}, 2), "1/0 now 1-4*1");
  EXPECT_EQ(plan_of({.max_nodes = FAIRWARP_UNLIMITED, .tasks = 4, .is_spread = 1}, 1),
            "1/0 now 1-4*1");
  EXPECT_EQ(plan_of({.max_nodes = FAIRWARP_UNLIMITED, .tasks = 4, .memory_per_cpu = 500}, 1),
            "1/0 now 1-2*2");
  EXPECT_EQ(plan_of({.is_exclusive = 1}, 1), "1/0 now 1-1");
  engine.put({holding(2, {2, 2}, {1, {1, 0, 0, 0}})});
  EXPECT_EQ(plan_of({.memory_per_node = FAIRWARP_ALL_MEMORY, .is_contiguous = 1}, 2),
            "1/0 now 3-4*1");
}

TEST(LibraryRequests, ChoosesByFeatureAndWeightAndHandsOutWholeCores) {
  const SharingEngine engine;
  engine.put({OwnNode{{.id = 1, .cpus = 8, .weight = 5}, {0}, {1000, 0, 0, 0}},
              OwnNode{{.id = 2, .cpus = 8, .cpus_per_core = 2}, {0}, {1000, 0, 0, 0}}});
  engine.put(
      {asking(1, {}), asking(2, {{.features = "ib&(ssd|hdd)"}}), asking(3, {{.features = "hdd"}})});
  EXPECT_EQ(engine.plan(0), (Lines{"1/0 now 2-2*2", "2/0 now 4-4*1"}));
  EXPECT_EQ(engine.reasons({3}), Lines{"BadConstraints"});
}

TEST(LibraryRequests, GivesSharesThatCanBePutBack) {
  const SharingEngine engine;
  engine.put({asking(1, {{.tasks = 2}, {}, {0, 0, 1, 0}})});
  const fairwarp_start start = engine.starts(0).at(0);
  ASSERT_NE(start.shares, nullptr);
  EXPECT_EQ(Amounts(start.shares->tres, start.shares->tres + 4), (Amounts{200, 2, 2, 0}));

  const std::uint32_t batch = 0;
  const fairwarp_request request{sizeof request};
  const fairwarp_job running{.size = sizeof running,
                             .id = 1,
                             .state = FAIRWARP_RUNNING,
                             .association = 11,
                             .partitions = &batch,
                             .partition_count = 1,
                             .end = 3600,
                             .ranges = start.ranges,
                             .range_count = start.range_count,
                             .request = &request,
                             .shares = start.shares};
  EXPECT_OK(fairwarp_put_jobs(engine, &running, 1));
  engine.put({asking(2, {{}, {0, 1, 0, 0}}), asking(3, {{}, {}, {}, {0, 0, 1, 0}}),
              asking(4, {{}, {0, 4, 0, 0}})});
  EXPECT_EQ(engine.plan(0), (Lines{"2/0 now 4-4*1", "3/0 3600 4-4"}));
  EXPECT_EQ(engine.reasons({3, 4}), (Lines{"Resources", "Priority"}));
}

TEST(LibraryRequests, ShortensAJobToItsLeastTime) {
  const SharingEngine engine;
  OwnJob filler = asking(3, {{.time_min_minutes = 30}});
  filler.time_limit_minutes = 120;
  engine.put({holding(1, {1, 3}, {8}), job_of(2, 4, 60), filler});
  EXPECT_EQ(engine.plan(0), (Lines{"2/0 3600 1-4", "3/0 now 4-4*1"}));
  const std::vector<fairwarp_start> starts = engine.starts(0);
  EXPECT_EQ(starts.at(0).time_limit_minutes, 0);
  EXPECT_EQ(starts.at(1).time_limit_minutes, 60);
}

TEST(LibraryRequests, LeavesOtherJobsTheirOwnTimeLimits) {
  const SharingEngine engine;
  for (const std::uint32_t minutes : {1U, 600'000U, FAIRWARP_UNLIMITED}) {
    engine.put({job_of(1, 1, minutes)});
    EXPECT_EQ(engine.starts(60).at(0).time_limit_minutes, minutes);
  }
}

TEST(LibraryRequests, CountsLicencesOnlyIfTheClusterHasThem) {
  const SharingEngine engine;
  OwnJob first = holding(1, {1, 1}, {1});
  first.asks = {{}, {}, {}, {0, 0, 0, 2}};
  engine.put({first, asking(2, {{}, {}, {}, {0, 0, 0, 2}})});
  for (const auto& [count, reason] : {std::pair{3U, "Licenses"}, {4U, "None"}, {0U, "None"}}) {
    EXPECT_OK(fairwarp_set_licenses(engine, Amounts{0, 0, 0, count}.data()));
    engine.plan(0);
    EXPECT_EQ(engine.reasons({2}), Lines{reason}) << count;
  }
}

TEST(LibraryRequests, HoldsJobsAtTheLimitsOfAssociationsAndQos) {
  const SharingEngine engine;
  OwnJob of_other = asking(3, {{.tasks = 2}});
  of_other.association = 12;
  engine.put({holding(1, {1, 1}, {4}), asking(2, {{.tasks = 2}}), of_other});
  const auto reasons_under = [&](const char* limits) {
    engine.put({{.id = 1, .shares = 1, .limits = limits}});
    engine.plan(0);
    return engine.reasons({2, 3});
  };
  EXPECT_EQ(reasons_under("GrpTRES=cpu=7"), (Lines{"None", "AssocGrpCpuLimit"}));
  EXPECT_EQ(reasons_under("GrpTRES=cpu=8 MaxJobs=1"), (Lines{"AssocMaxJobsLimit", "None"}));
  engine.set({"qos.normal.MaxJobsPU=1"});
  EXPECT_EQ(reasons_under(nullptr), (Lines{"QOSMaxJobsPerUserLimit", "None"}));
  // Without a request, a running job is nobody's.
  engine.put({OwnJob{{.id = 1, .state = FAIRWARP_RUNNING, .association = 11}, {0}, {}, {{1, 1}}}});
  EXPECT_EQ(reasons_under(nullptr), (Lines{"None", "None"}));
}

TEST(LibraryRequests, KeepsTheUsageOfLimitsAsItIsSet) {
  const SharingEngine engine({"PriorityDecayHalfLife=1", "qos.normal.GrpTRESMins=mem=9000"});
  engine.put({{.id = 1, .shares = 1, .limits = "GrpWall=100"}});
  engine.put({asking(1, {})});
  const auto reason = [&] {
    engine.charge(3600, {{0, 11, 3600, 8}});
    engine.plan(0);
    return engine.reasons({1}).at(0);
  };
  EXPECT_EQ(reason(), "None");
  engine.set_limit_usage({{.id = 1, .wall_minutes = 100}});
  EXPECT_EQ(reason(), "AssocGrpWallLimit");
  const Amounts minutes{9000, 0, 0, 0};
  engine.set_limit_usage({{.id = 1}, {.id = 0, .is_qos = 1, .tres_minutes = minutes.data()}});
  EXPECT_EQ(reason(), "QOSGrpMemoryMinutes");
}

TEST(LibraryRequests, FollowsChangesToAPartition) {
  const SharingEngine engine;
  engine.put({asking(1, {})});
  for (const auto& [setting, reason] : {std::pair{"DenyAccounts=1", "AccountNotAllowed"},
                                        {"AllowAccounts=7,1", "None"},
                                        {"MaxTime=59", "PartitionTimeLimit"},
                                        {"State=DOWN", "PartitionDown"}}) {
    engine.set({std::string("partition.batch.") + setting});
    engine.plan(0);
    EXPECT_EQ(engine.reasons({1}), Lines{reason});
  }
}

TEST(LibraryRequests, GivesAReasonToJobsThatThePlanDidNotReach) {
  const SharingEngine engine;
  std::vector jobs{job_of(1, 1, 5), job_of(2, 1, 5), job_of(3, 1, 5), job_of(4, 5, 5)};
  jobs[2].state = FAIRWARP_BLOCKED;
  engine.put(jobs);
  EXPECT_EQ(engine.plan(0, 1), Lines{"1/0 now 1-1"});
  EXPECT_EQ(engine.reasons({1, 2, 3, 4}),
            (Lines{"None", "Priority", "Blocked", "PartitionNodeLimit"}));
}

TEST(LibraryRequests, KeepsAReservationForItsJobs) {
  const SharingEngine engine;
  engine.put({job_of(1, 4, 60), asking(2, {{.reservation = 7}})});
  EXPECT_EQ(engine.plan(0), Lines{"1/0 now 1-4"});
  EXPECT_EQ(engine.reasons({2}), Lines{"Reservation"});

  engine.reserve({{.id = 7, .start = 1800, .end = 7200, .period = 86'400}, {{3, 3}}});
  EXPECT_EQ(engine.plan(0), Lines{"1/0 7201 1-4"});
  EXPECT_EQ(engine.probe({{0, 0, 4, 1800}, {0, 0, 4, 86'400}}),
            (std::vector<std::int64_t>{0, FAIRWARP_NEVER}));
  EXPECT_EQ(engine.plan(1800), (Lines{"2/0 now 3-3*1", "1/0 7201 1-4"}));
  EXPECT_EQ(engine.plan(7200), Lines{"1/0 now 1-4"});
  EXPECT_EQ(engine.plan(86'400 + 1800, 1), Lines{"2/0 now 3-3*1"});
  // Time goes back.
  EXPECT_EQ(engine.plan(0), Lines{"1/0 7201 1-4"});

  engine.reserve({{.id = 7, .start = 9000, .end = FAIRWARP_NEVER, .is_flexible = 1}, {{3, 3}}});
  EXPECT_EQ(engine.plan(0, 1), Lines{"2/0 now 3-3*1"});
  const std::uint64_t id = 7;
  EXPECT_OK(fairwarp_remove_reservations(engine, &id, 1));
  engine.reserve({{.id = 8, .end = FAIRWARP_NEVER}, {}});
  EXPECT_EQ(engine.plan(1800), Lines{"1/0 now 1-4"});
}

TEST(LibraryRequests, KeepsAJobUnderOneSwitch) {
  const SharingEngine engine({"TopologyPlugin=topology/tree"});
  engine.put({job_of(1, 2, 60)});
  engine.set_switches({{}, {0, {{1, 1}}}, {0, {{2, 2}, {4, 9}}}, {0, {{3, 3}}}, {0}});
  EXPECT_EQ(engine.plan(0), Lines{"1/0 now 2-2 4-4"});
  // Nodes 2 to 4 are under none.
  engine.set_switches({{FAIRWARP_UNLIMITED, {{1, 1}}}, {}});
  EXPECT_EQ(engine.plan(0), Lines{});
  EXPECT_EQ(engine.reasons({1}), Lines{"BadConstraints"});
  engine.set_switches({});
  EXPECT_EQ(engine.plan(0), Lines{"1/0 now 1-2"});
}

TEST(LibraryRequests, NamesTheJobsToPreempt) {
  SharingEngine engine(
      {"PreemptType=preempt/qos", "PreemptMode=CANCEL", "qos.high.Preempt=normal"});
  OwnJob urgent = asking(4, {{.tasks = 8}});
  urgent.qos = 1;
  OwnJob victim = holding(2, {3, 3}, {8});
  engine.put({OwnJob{{.id = 1, .state = FAIRWARP_RUNNING, .end = 3600}, {}, {}, {{1, 2}, {4, 4}}},
              victim, urgent});
  EXPECT_EQ(engine.plan(60), Lines{"4/0 now 3-3*8"});
  EXPECT_EQ(engine.victims(), Lines{"2 60"});

  engine.set({"qos.normal.GraceTime=120"});
  engine.plan(60);
  EXPECT_EQ(engine.victims(), Lines{"2 180"});
  EXPECT_EQ(engine.reasons({4}), Lines{"Resources"});
  victim.grace_end = 180;
  engine.put({victim});
  engine.plan(120);
  EXPECT_EQ(engine.victims(), Lines{});
  EXPECT_EQ(engine.plan(180), Lines{"4/0 now 3-3*8"});
  EXPECT_EQ(engine.victims(), Lines{"2 180"});

  engine.set({"qos.normal.PreemptMode=suspend"});
  EXPECT_EQ(engine.notices, Lines{"PreemptMode=SUSPEND is not modelled, and has no effect"});
}

TEST(LibraryRequests, StartsTheTasksOfAnArrayUpToItsThrottle) {
  const SharingEngine engine;
  OwnJob tasks = asking(90, {{.tasks = 4}});
  tasks.array = 5;
  tasks.task_count = 100'000;
  engine.put({tasks, asking(6, {})});
  EXPECT_EQ(engine.order(0), (Lines{"90/0 1", "6/0 1"}));
  EXPECT_EQ(engine.plan(0, 1), Lines{"90/0 now 1-1*4 x8"});

  OwnJob first = holding(91, {1, 1}, {4});
  first.array = 5;
  first.throttle = tasks.throttle = 3;
  engine.put({first, tasks});
  EXPECT_EQ(engine.plan(0), (Lines{"90/0 now 1-1*4 x2", "6/0 now 2-2*1"}));
  EXPECT_EQ(engine.reasons({90}), Lines{"JobArrayTaskLimit"});
}

TEST(LibraryRequests, GivesTheNodesOfAllTheTasksThatStart) {
  const SharingEngine engine;
  OwnJob tasks = asking(2, {{.tasks = 4}});
  tasks.task_count = 4;
  engine.put({holding(1, {2, 2}, {8}), tasks, job_of(3, 4, 60)});
  std::vector<Amounts> bounds;
  for (const fairwarp_start& start : engine.starts(0)) {
    Amounts& own = bounds.emplace_back();
    for (const auto [first, last] : std::span(start.task_ranges, start.task_range_count))
      own.insert(own.end(), {first, last});
  }
  EXPECT_EQ(bounds, (std::vector<Amounts>{{1, 1, 3, 3}, {}}));
}

TEST(LibraryRequests, ShowsTheLastTaskOfAnArrayAsSqueueDoes) {
  const SharingEngine engine;
  OwnJob tasks = asking(2, {{.tasks = 8}});
  tasks.task_count = 2;
  engine.put({holding(1, {1, 4}, {8}), tasks});
  const fairwarp_start start = engine.starts(0).at(0);
  ASSERT_EQ(start.shown_range_count, 1);
  EXPECT_EQ(start.shown_time, start.time);
  EXPECT_EQ(start.ranges->first, 1);
  EXPECT_EQ(start.shown_ranges->first, 2);
}

TEST(LibraryRequests, ShowsNoEstimateForAJobThatStarts) {
  const SharingEngine engine;
  engine.put({asking(2, {{.tasks = 8}})});
  const fairwarp_start start = engine.starts(0).at(0);
  EXPECT_EQ(start.shown_time, FAIRWARP_NEVER);
  EXPECT_EQ(start.shown_range_count, 0);
}

TEST(LibraryRequests, LetsMemoryBeOverbookedWhereItIsNotSharedOut) {
  const SharingEngine engine({"SelectTypeParameters=CR_Core"});
  engine.put({holding(1, {1, 4}, {1, {1500, 0, 0, 0}}), asking(2, {{.memory_per_node = 600}})});
  const fairwarp_start start = engine.starts(0).at(0);
  ASSERT_NE(start.shares, nullptr);
  EXPECT_EQ(start.shares->tres[0], 0);
}

TEST(LibraryRequests, TakesOddButLegalInput) {
  constexpr std::uint64_t kVast = std::uint64_t{1} << 40;
  const SharingEngine engine;
  OwnJob nowhere = asking(2, {});
  nowhere.in = {1};
  engine.put({holding(1, {0, 3}, {INT32_MAX, {kVast, kVast, kVast, 0}}), nowhere,
              asking(3, {{.max_nodes = FAIRWARP_UNLIMITED, .tasks = INT32_MAX}}),
              asking(4, {{.memory_per_cpu = kVast}}), asking(5, {{}, {}, {0, 1U << 31, 0, 0}}),
              asking(6, {}, 2)});
  EXPECT_EQ(engine.plan(0), Lines{"6/0 3600 1-2"});
  EXPECT_EQ(engine.reasons({2, 3, 4, 5}),
            (Lines{"PartitionNodeLimit", "PartitionConfig", "BadConstraints", "BadConstraints"}));

  EXPECT_EQ(engine.try_put({asking(7, {{}, {0, kVast, 0, 0}})}), FAIRWARP_BAD_ARGUMENT);
  EXPECT_EQ(fairwarp_set_licenses(engine, Amounts{0, 0, 0, kVast + 1}.data()),
            FAIRWARP_BAD_ARGUMENT);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "an amount in tres is 1099511627777"));
}

TEST(LibraryRequests, RefusesOptionsOutOfRange) {
  const SharingEngine engine;
  const fairwarp_range backwards{3, 2};
  for (const auto& [request, message] : std::vector<std::pair<fairwarp_request, const char*>>{
           {{.required_count = 1}, "ranges is NULL"},
           {{.excluded = &backwards, .excluded_count = 1}, "3-2 runs backwards"},
           {{.memory_per_gpu = (std::uint64_t{1} << 40) + 1}, "memory_per_gpu is 1099511627777"},
           {{.memory_per_cpu = 1, .memory_per_gpu = 1}, "memory_per_gpu"},
           {{.memory_per_node = FAIRWARP_ALL_MEMORY, .memory_per_gpu = 1}, "memory_per_gpu"},
           {{.cpus_per_gpu = FAIRWARP_UNLIMITED}, "cpus_per_gpu is 4294967295"},
           {{.min_cpus_per_node = FAIRWARP_UNLIMITED}, "min_cpus_per_node is 4294967295"},
           {{.tasks_per_core = FAIRWARP_UNLIMITED - 1}, "tasks_per_core is 4294967294"},
           {{.threads_per_core = FAIRWARP_UNLIMITED}, "threads_per_core is 4294967295"},
           {{.is_exclusive_to_user = 2}, "is_exclusive_to_user is 2"},
           {{.allows_oversubscription = 2}, "allows_oversubscription is 2"},
           {{.counts_tasks = 2}, "counts_tasks is 2"},
           {{.names_cpus_per_task = 2}, "names_cpus_per_task is 2"}}) {
    EXPECT_EQ(engine.try_put({asking(1, {request})}), FAIRWARP_BAD_ARGUMENT) << message;
    EXPECT_TRUE(is_line_with(fairwarp_error(), message));
  }
  EXPECT_EQ(engine.order(0), Lines{});
}

/// Each answer must also come from an engine that was saved and loaded.
class SavedRequests : public InputFiles {
 protected:
  Lines plan_with(const Engine& engine, const std::vector<OwnJob>& jobs) const {
    engine.put(jobs);
    engine.save(folder / "state");
    Lines plan = engine.plan(0);
    EXPECT_EQ(Engine(folder / "state").plan(0), plan);
    return plan;
  }
};

OwnRequest requiring(const fairwarp_range& nodes) {
  return {{.required = &nodes, .required_count = 1}};
}

TEST_F(SavedRequests, RequireAndExcludeNodes) {
  const SharingEngine engine;
  EXPECT_EQ(plan_with(engine, {asking(1, requiring({2, 3}), 2)}), Lines{"1/0 now 2-3*1"});
  const Ranges others{{4, 9}, {0, 2}};
  EXPECT_EQ(plan_with(engine, {asking(1, {{.excluded = others.data(), .excluded_count = 2}})}),
            Lines{"1/0 now 3-3*1"});
  EXPECT_EQ(plan_with(engine, {asking(1, requiring({2, 3}), 1)}), Lines{"1/0 now 2-3*1"});
}

TEST_F(SavedRequests, FollowARequiredNodeUntilItIsRemoved) {
  const SharingEngine engine;
  engine.put({asking(1, requiring({3, 3}))});
  engine.put({OwnNode{{.id = 0, .cpus = 8}, {0}, {1000, 0, 0, 0}}});
  EXPECT_EQ(plan_with(engine, {}), Lines{"1/0 now 3-3*1"});
  const std::uint64_t id = 3;
  EXPECT_OK(fairwarp_remove_nodes(engine, &id, 1));
  EXPECT_EQ(plan_with(engine, {}), Lines{});
}

TEST_F(SavedRequests, LookUpRequiredNodesOnlyWhenPut) {
  const SharingEngine engine;
  EXPECT_EQ(plan_with(engine, {asking(1, requiring({4, 5}), 2)}), Lines{});
  engine.put({OwnNode{{.id = 5, .cpus = 8}, {0}, {1000, 0, 0, 0}}});
  EXPECT_EQ(plan_with(engine, {asking(2, requiring({4, 5}), 2)}), Lines{"2/0 now 4-5*1"});
  EXPECT_TRUE(engine.reasons({1}).at(0).starts_with("ReqNodeNotAvail"));
}

TEST_F(SavedRequests, SizeAJobByItsGpus) {
  const SharingEngine engine({"DefCpuPerGPU=2"});
  const auto plan_of = [&](fairwarp_request request) {
    return plan_with(engine, {asking(1, {request, {0, 2, 0, 0}})});
  };
  EXPECT_EQ(plan_of({}), Lines{"1/0 now 4-4*4"});
  EXPECT_EQ(plan_of({.cpus_per_gpu = 3}), Lines{"1/0 now 4-4*6"});
  EXPECT_EQ(plan_of({.names_cpus_per_task = 1}), Lines{"1/0 now 4-4*1"});
  EXPECT_EQ(plan_of({.memory_per_gpu = 501}), Lines{});
  ASSERT_EQ(plan_of({.memory_per_gpu = 300}), Lines{"1/0 now 4-4*4"});
  EXPECT_EQ(engine.starts(0).at(0).shares->tres[0], 600);
}

TEST_F(SavedRequests, SetTheLeastCpusOfANode) {
  const SharingEngine engine;
  EXPECT_EQ(plan_with(engine, {asking(1, {{.min_cpus_per_node = 5}})}), Lines{"1/0 now 1-1*5"});
}

/// Four GPUs take two nodes, and so two tasks.
TEST_F(SavedRequests, AddTasksForGpusUnlessTheyWereCounted) {
  const SharingEngine engine;
  engine.put({OwnNode{{.id = 3, .cpus = 8}, {0}, {1000, 1, 0, 0}}});
  OwnRequest request{{.max_nodes = FAIRWARP_UNLIMITED, .tasks = 1}, {}, {}, {0, 4, 0, 0}};
  EXPECT_EQ(plan_with(engine, {asking(1, request)}), Lines{"1/0 now 3-3*1 4-4*1"});
  request.counts_tasks = 1;
  EXPECT_EQ(plan_with(engine, {asking(1, request)}), Lines{});
}

/// Three tasks take two cores of two threads, or else a core each.
TEST_F(SavedRequests, LayTasksOutOverCores) {
  const auto plan_of = [&](const std::string& flags, fairwarp_request request) {
    const SharingEngine engine({"SelectTypeParameters=CR_Core_Memory" + flags});
    for (const std::uint64_t id : {1, 2, 3, 4})
      engine.put({OwnNode{{.id = id, .cpus = 8, .cpus_per_core = 2}, {0}, {1000, 0, 0, 0}}});
    request.tasks = 3;
    return plan_with(engine, {asking(1, {request})});
  };
  EXPECT_EQ(plan_of("", {}), Lines{"1/0 now 1-1*4"});
  EXPECT_EQ(plan_of("", {.tasks_per_core = 1}), Lines{"1/0 now 1-1*6"});
  EXPECT_EQ(plan_of("", {.threads_per_core = 1}), Lines{"1/0 now 1-1*6"});
  EXPECT_EQ(plan_of(",CR_ONE_TASK_PER_CORE", {}), Lines{"1/0 now 1-1*6"});
  EXPECT_EQ(plan_of(",CR_ONE_TASK_PER_CORE", {.tasks_per_core = FAIRWARP_UNLIMITED}),
            Lines{"1/0 now 1-1*4"});
}

TEST_F(SavedRequests, KeepANodeToOneUser) {
  const SharingEngine engine;
  OwnJob first = holding(1, {1, 3}, {1});
  first.association = 12;
  EXPECT_EQ(plan_with(engine, {first, asking(2, {})}), Lines{"2/0 now 1-1*1"});
  EXPECT_EQ(plan_with(engine, {asking(2, {{.is_exclusive_to_user = 1}})}), Lines{"2/0 now 4-4*1"});
  first.asks = {{.is_exclusive_to_user = 1}};
  EXPECT_EQ(plan_with(engine, {first, asking(2, {})}), Lines{"2/0 now 4-4*1"});
  // Both associations are now of one user.
  engine.put({{.id = 12, .parent = 1, .user = 1, .is_user = 1, .shares = 1}});
  EXPECT_EQ(plan_with(engine, {}), Lines{"2/0 now 1-1*1"});
}

TEST_F(SavedRequests, OversubscribeOnlyIfBothJobsAllowIt) {
  const SharingEngine engine({"partition.batch.OverSubscribe=YES:2"});
  const OwnRequest willing{{.allows_oversubscription = 1}};
  OwnJob first = holding(1, {1, 4}, {8});
  EXPECT_EQ(plan_with(engine, {first, asking(2, willing)}), Lines{"2/0 3600 1-1"});
  first.asks = willing;
  EXPECT_EQ(plan_with(engine, {first}), Lines{"2/0 now 1-1*1"});
  EXPECT_EQ(plan_with(engine, {asking(2, {})}), Lines{"2/0 3600 1-1"});
}

TEST_F(SavedRequests, GiveAJobAPriorityInEachPartition) {
  const SharingEngine engine;
  std::array<std::uint32_t, 2> priorities{30, 70};
  OwnJob job = job_of(1, 1, 60);
  job.in = {1, 0};
  job.priorities = priorities.data();
  EXPECT_EQ(engine.try_put({job}), FAIRWARP_BAD_ARGUMENT);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "priority, beside priorities, is 0"));

  job.priority = 5;
  OwnJob other = job_of(2, 1, 60);
  other.priority = 50;
  EXPECT_EQ(plan_with(engine, {job, other}), (Lines{"1/0 now 1-1", "2/0 now 2-2"}));
  EXPECT_EQ(engine.order(0), (Lines{"1/0 70", "2/0 50", "1/1 30"}));
  EXPECT_EQ(Engine(folder / "state").order(0), engine.order(0));
  engine.set({"partition.empty.PriorityTier=9"});
  EXPECT_EQ(engine.order(0), (Lines{"1/1 30", "1/0 70", "2/0 50"}));
  priorities[0] = 31;
  engine.put({job});
  EXPECT_EQ(engine.order(0).at(0), "1/1 31");

  priorities[1] = 0;
  EXPECT_EQ(engine.try_put({job}), FAIRWARP_BAD_ARGUMENT);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "one of priorities is 0"));
}

}  // namespace
}  // namespace fairwarp::testing
