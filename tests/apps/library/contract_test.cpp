// What the comments of fairwarp.h promise, on cases that can be checked by hand.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <functional>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <utility>

#include "kernels/core/groups.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/priority_tuning.hpp"
#include "tests/apps/library/engine.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

class Library : public InputFiles {
 protected:
  Library() { put_small_cluster(engine); }

  /// The call is refused with this message, and leaves the state as it was.
  void expect_refused(const std::function<fairwarp_status()>& call, std::string_view message) {
    const std::string before = engine.save(folder / "state");
    EXPECT_EQ(call(), FAIRWARP_BAD_ARGUMENT) << message;
    EXPECT_TRUE(is_line_with(fairwarp_error(), message));
    EXPECT_TRUE(engine.save(folder / "state") == before) << message;
  }

  /// In a batch, a good record comes first, and then a copy of it that is spoilt.
  template <class Record, class Call, class Spoil>
  void expect_refused(Call call, Record good, Spoil spoil, std::string_view message) {
    good.size = sizeof good;
    std::array batch{good, good};
    spoil(batch[1]);
    expect_refused([&] { return call(engine, batch.data(), 2); }, message);
  }

  Engine engine{Rules{{"PriorityWeightFairshare=600", "PriorityDecayHalfLife=60"}, "batch,other"}};
};

TEST_F(Library, BackfillsOnlyTheJobThatDelaysNoOther) {
  EXPECT_EQ(engine.plan(0), (Lines{"2/0 3600 1-3 7-7", "3/0 7200 1-1", "4/0 now 3-3"}));
  EXPECT_EQ(engine.probe({{0, 0, 1, 1800}, {0, 0, 2, 600}, {0, 0, 2, 3600}, {0, 0, 5, 1}}),
            (std::vector<std::int64_t>{0, 1800, 7200, FAIRWARP_NEVER}));
  EXPECT_EQ(engine.plan(0, 1), (Lines{"2/0 3600 1-3 7-7"}));
  EXPECT_EQ(engine.plan(0, 0), Lines{});
  EXPECT_EQ(engine.probe({{0, 0, 2, 9000}, {0, 1, 1, 1}}),
            (std::vector<std::int64_t>{0, FAIRWARP_NEVER}));
}

TEST_F(Library, KeepsJobsOffNodesThatAreDownOrShared) {
  engine.put({OwnNode{{.id = 3, .cpus = 4, .is_down = 1}}});
  engine.put({OwnJob{{.id = 9, .state = FAIRWARP_RUNNING, .end = 6000}, {}, {}, {{2, 2}, {4, 6}}},
              job_of(2, 3, 60)});
  EXPECT_EQ(engine.plan(0, 1), (Lines{"2/0 6000 1-2 7-7"}));
}

TEST_F(Library, ExpectsARunningJobToEndWithinAYearAndNotBeforeNow) {
  engine.put(
      {OwnJob{{.id = 1, .state = FAIRWARP_RUNNING, .end = FAIRWARP_NEVER}, {}, {}, {{1, 2}}}});
  EXPECT_EQ(engine.plan(600, 0), Lines{});
  EXPECT_EQ(engine.probe({{0, 0, 4, 1}}), std::vector<std::int64_t>{600 + 365 * 86'400});
  engine.put({OwnJob{{.id = 1, .state = FAIRWARP_RUNNING, .end = 5}, {}, {}, {{1, 2}}}});
  EXPECT_EQ(engine.plan(600, 1), Lines{"2/0 601 1-3 7-7"});
}

TEST_F(Library, AnswersWithNoNodesAndNoJobs) {
  const Engine empty(Rules{});
  EXPECT_EQ(empty.order(0), Lines{});
  EXPECT_EQ(empty.plan(0), Lines{});
  EXPECT_EQ(empty.probe({{0, 0, 1, 1}}), std::vector<std::int64_t>{FAIRWARP_NEVER});
}

TEST_F(Library, DecaysAndChargesAsSlurmDoes) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): Slurm does not use ln 2.
  const double decay = std::pow(1 - 0.693 / 3600, 300);
  engine.set_usage({{0, 12, 1000}, {0, 1, 1000}, {0, FAIRWARP_ROOT, 1000}});
  engine.charge(300, {{0, 11, 300, 8}});
  const std::vector<fairwarp_usage> rows = engine.usage({11, 12, 21, 1, FAIRWARP_ROOT});
  EXPECT_NEAR(rows[0].usage, 2400 * decay, 1e-9);
  EXPECT_EQ(rows[1].usage, 1000 * decay);
  EXPECT_EQ(rows[2].usage, 0);
  EXPECT_NEAR(rows[3].usage, 3400 * decay, 1e-9);
  EXPECT_EQ(rows[4].usage, rows[3].usage);
  EXPECT_EQ(rows[1].fairshare, 2.0 / 3);
  EXPECT_EQ(engine.order(0), (Lines{"2/0 200", "3/0 200", "4/0 200"}));
}

TEST_F(Library, KeepsPrioritiesFromFallingOnlyUnderIncrOnly) {
  const Engine rising(Rules{{"PriorityWeightFairshare=600", "PriorityFlags=INCR_ONLY"}});
  put_small_cluster(rising);
  for (const Engine* each : std::array<const Engine*, 2>{&engine, &rising}) {
    EXPECT_EQ(each->order(0, 1), Lines{"2/0 600"});
    each->charge(300, {{0, 11, 300, 8}});
    // A new node changes the rules.
    each->put({OwnNode{{.id = 8, .cpus = 4}}});
    EXPECT_EQ(each->order(300, 1), Lines{each == &rising ? "2/0 600" : "2/0 200"});
  }
}

TEST_F(Library, RefusesABatchWithABadJobWhole) {
  static constexpr std::array<std::uint32_t, 3> kLists{0, 0, 2};
  static constexpr fairwarp_range kBackwards{5, 4};
  fairwarp_job good = static_cast<fairwarp_job>(job_of(50, 1, 10));
  good.partitions = kLists.data();
  good.partition_count = 1;
  const auto spoilt = [&](void (*spoil)(fairwarp_job&), std::string_view message) {
    expect_refused(fairwarp_put_jobs, good, spoil, message);
  };
  spoilt([](auto& job) { job.association = 99; }, "jobs[1]: there is no association 99");
  spoilt([](auto& job) { job.association = 1; }, "association 1 is an account");
  spoilt([](auto& job) { job.state = 3; }, "state is 3; expected 0 to 2");
  spoilt([](auto& job) { job.qos = 1; }, "qos is 1");
  spoilt([](auto& job) { job.submit = -1; }, "submit is -1");
  spoilt([](auto& job) { job.accrue = FAIRWARP_NEVER - 1; }, "accrue is");
  spoilt([](auto& job) { job.nodes = 0; }, "nodes is 0");
  spoilt([](auto& job) { job.time_limit_minutes = 0; }, "time_limit_minutes is 0");
  spoilt([](auto& job) { job.partition_count = 0; }, "partition_count is 0");
  spoilt([](auto& job) { job.partition_count = 2; }, "partition 0 is listed twice");
  spoilt([](auto& job) { job.partitions = &kLists[2]; }, "a partition is 2; expected 0 to 1");
  spoilt([](auto& job) { job.partitions = nullptr; }, "partitions is NULL");
  spoilt([](auto& job) { job = {.state = 2, .ranges = &kBackwards, .range_count = 1}; }, "5-4");
}

TEST_F(Library, RefusesOtherBadRecords) {
  const auto spoilt = [&](void (*spoil)(fairwarp_association&), std::string_view message) {
    expect_refused(fairwarp_put_associations, fairwarp_association{.id = 3, .parent = 1}, spoil,
                   message);
  };
  spoilt([](auto& each) { each.id = 0; }, "associations[1]: id is 0");
  spoilt([](auto& each) { each.parent = 9; }, "there is no association 9");
  spoilt([](auto& each) { each.parent = 11; }, "parent 11 is a user");
  spoilt([](auto& each) { each.is_user = 1; }, "is_user of association 3 cannot change");
  spoilt([](auto& each) { each.shares = UINT32_MAX; }, "shares is");
  spoilt([](auto& each) { each = {.id = 1, .parent = 3}; }, "account 1 would be under itself");
  spoilt([](auto& each) { each.limits = "MaxJobs=1 MaxJobsPU=1"; }, "limits has 'MaxJobsPU=1'");
  spoilt([](auto& each) { each.limits = "MaxJobs"; }, "limits has 'MaxJobs'");
  spoilt([](auto& each) { each.limits = "MaxJobs=many"; }, "associations[1]: ");
  spoilt([](auto& each) { each.limits = "GrpTRES=gres/gpu=1"; }, "does not name gres/gpu");

  const auto spoilt_node = [&](void (*spoil)(fairwarp_node&), std::string_view message) {
    expect_refused(fairwarp_put_nodes, fairwarp_node{.id = 9, .cpus = 1}, spoil, message);
  };
  spoilt_node([](auto& node) { node.cpus = 0; }, "nodes[1]: cpus is 0");
  spoilt_node([](auto& node) { node.cpus_per_core = 2; }, "cpus_per_core is 2");
  spoilt_node([](auto& node) { node.cpus_per_socket = 2; }, "cpus_per_socket is 2");
  spoilt_node([](auto& node) { node.unused = 1; }, "unused is 1");
  const auto charge = [](fairwarp_engine* on, const fairwarp_charge* charges, std::size_t count) {
    return fairwarp_charge_usage(on, 60, charges, count);
  };
  for (const double bad : {-1.0, 1e300, std::numeric_limits<double>::quiet_NaN()}) {
    expect_refused(
        fairwarp_set_usage, fairwarp_usage{0, 11, 5}, [&](auto& row) { row.usage = bad; },
        "rows[1]: usage is");
    expect_refused(
        charge, fairwarp_charge{0, 11, 60, 1}, [&](auto& each) { each.rate = bad; },
        "charges[1]: rate is");
  }
  expect_refused(charge, fairwarp_charge{0, 11, 1, 0x1.8p61}, [](auto&) {}, "the total so far");
}

TEST_F(Library, RefusesABadRequest) {
  const auto spoilt = [&](void (*spoil)(OwnJob&, OwnRequest&), std::string_view message) {
    OwnJob job = job_of(50, 2, 10);
    spoil(job, job.asks.emplace());
    expect_refused([&] { return engine.try_put({job_of(49, 1, 10), job}); }, message);
  };
  spoilt([](auto&, auto& asks) { asks.max_nodes = 1; }, "jobs[1]: max_nodes is 1");
  spoilt([](auto&, auto& asks) { asks.tasks = 1; }, "tasks is 1");
  spoilt([](auto&, auto& asks) { asks.tasks_per_node = UINT32_MAX; }, "tasks_per_node is");
  spoilt([](auto&, auto& asks) { asks.cpus_per_task = 1U << 30; }, "tasks times cpus_per_task");
  spoilt([](auto&, auto& asks) { asks.memory_per_cpu = asks.memory_per_node = 1; }, "beside");
  spoilt([](auto&, auto& asks) { asks.memory_per_cpu = FAIRWARP_ALL_MEMORY; }, "memory_per_cpu is");
  spoilt([](auto&, auto& asks) { asks.time_min_minutes = 11; }, "time_min_minutes is 11");
  spoilt([](auto&, auto& asks) { asks.is_exclusive = 2; }, "is_exclusive is 2");
  spoilt([](auto& job, auto&) { job.task_count = (1U << 22) + 1; }, "task_count is");

  const auto spoilt_running = [&](void (*spoil)(OwnJob&), std::string_view message) {
    OwnJob job{{.id = 50, .state = FAIRWARP_RUNNING, .association = 11},
               {0},
               {},
               {{1, 2}, {3, 3}},
               OwnRequest{},
               {{1}, {1}}};
    spoil(job);
    expect_refused([&] { return engine.try_put({job}); }, message);
  };
  spoilt_running([](auto& job) { job.association = 1; }, "association 1 is an account");
  spoilt_running([](auto& job) { job.in = {}; }, "partition_count is 0");
  spoilt_running([](auto& job) { job.start = -1; }, "start is -1");
  spoilt_running([](auto& job) { job.grace_end = -1; }, "grace_end is -1");
  spoilt_running([](auto& job) { job.holds[1].cpus = 0; }, "shares[1]: cpus is 0");
  spoilt_running([](auto& job) { job.on[1].first = 2; }, "must ascend, and not overlap");
}

TEST_F(Library, RefusesBadSwitchesReservationsAndUsageOfLimits) {
  static constexpr fairwarp_range kNodes{1, 2};
  const fairwarp_switch leaf{.parent = FAIRWARP_UNLIMITED, .ranges = &kNodes, .range_count = 1};
  for (const std::uint32_t parent : {0, 1}) {
    expect_refused(
        fairwarp_set_switches, leaf, [&](auto& each) { each.parent = parent; },
        "expected an earlier switch without nodes");
  }

  const auto spoilt = [&](void (*spoil)(fairwarp_reservation&), std::string_view message) {
    expect_refused(fairwarp_put_reservations, fairwarp_reservation{.id = 1, .end = 60}, spoil,
                   message);
  };
  spoilt([](auto& each) { each.id = 0; }, "reservations[1]: id is 0");
  spoilt([](auto& each) { each.start = 60; }, "end is not after start");
  spoilt([](auto& each) { each.period = 60; }, "period is 60; expected 3600 to");
  spoilt([](auto& each) { each = {.id = 1, .end = 4000, .period = 3999}; }, "less than it lasts");
  spoilt([](auto& each) { each.is_flexible = 2; }, "is_flexible is 2");
  spoilt([](auto& each) { each.range_count = 1; }, "ranges is NULL");

  const auto spoilt_row = [&](void (*spoil)(fairwarp_limit_usage&), std::string_view message) {
    expect_refused(fairwarp_set_limit_usage, fairwarp_limit_usage{.id = 1, .wall_minutes = 5},
                   spoil, message);
  };
  spoilt_row([](auto& row) { row.id = 99; }, "rows[1]: there is no association 99");
  spoilt_row([](auto& row) { row.is_qos = 1; }, "id is 1; expected 0 to 0");
  spoilt_row([](auto& row) { row.wall_minutes = UINT64_MAX; }, "wall_minutes is");
}

TEST_F(Library, RefusesAListWithABadSettingWhole) {
  for (const auto& [line, message] : std::vector<std::pair<const char*, const char*>>{
           {"bf_window=5", "only the keys of partitions and QOS can change"},
           {"partition.gpu.State=UP", "names none of the config's"},
           {"partition.batch.State=SIDEWAYS", "SIDEWAYS"},
           {"partition.batch.MaxTim=5", "MaxTime"},
           {"partition.batch.QOS=gold", "the config's qos does not name gold"},
           {"qos.normal.Preempt=lead", "the config's qos does not name lead"},
           {"qos.normal.GrpTRES=gres/gpu=1", "does not name gres/gpu"}}) {
    const std::array<const char*, 3> list{"partition.batch.State=DOWN", line, nullptr};
    expect_refused([&] { return fairwarp_set(engine, list.data()); }, message);
  }
  EXPECT_EQ(engine.plan(0, 1), Lines{"2/0 3600 1-3 7-7"});
}

TEST_F(Library, RemovesOnlyWhatIsThereAndLeavesNoOrphan) {
  const auto remove = [&](auto call, const std::vector<std::uint64_t>& ids) {
    return [=, this] { return call(engine, ids.data(), ids.size()); };
  };
  expect_refused(remove(fairwarp_remove_jobs, {1, 2, 99}), "ids[2]: there is no job 99");
  expect_refused(remove(fairwarp_remove_nodes, {1, 4}), "there is no node 4");
  expect_refused(remove(fairwarp_remove_reservations, {4}), "there is no reservation 4");
  expect_refused(remove(fairwarp_remove_associations, {12, 11}), "11 still has jobs");
  expect_refused(remove(fairwarp_remove_associations, {12, 12, 1}), "1 still has children");
  expect_refused(remove(fairwarp_remove_associations, {FAIRWARP_ROOT}), "the root");
  EXPECT_OK(remove(fairwarp_remove_associations, {2, 21, 2})());
  EXPECT_OK(remove(fairwarp_remove_jobs, {3, 3})());
  EXPECT_EQ(engine.order(0), (Lines{"2/0 600", "4/0 600"}));
}

TEST_F(Library, RefusesBadPointersAndSizes) {
  std::size_t count = 0;
  fairwarp_entry entry{};
  expect_refused([&] { return fairwarp_rank(engine, 0, 1, &entry, nullptr, &count); }, "size is 0");
  entry.size = sizeof entry;
  expect_refused([&] { return fairwarp_rank(engine, -5, 1, &entry, nullptr, &count); },
                 "now is -5");
  expect_refused([&] { return fairwarp_rank(engine, 0, 1, &entry, nullptr, nullptr); }, "count is");
  expect_refused([&] { return fairwarp_put_jobs(engine, nullptr, 1); }, "jobs is NULL");
  expect_refused([&] { return fairwarp_put_jobs(nullptr, nullptr, 0); }, "engine is NULL");
  expect_refused([&] { return fairwarp_save(engine, nullptr); }, "path is NULL");
  expect_refused([&] { return fairwarp_probe(engine, nullptr, 0, nullptr); }, "no plan to ask");
  expect_refused([&] { return fairwarp_get_reasons(engine, nullptr, 0); }, "no plan to ask");
  expect_refused([&] { return fairwarp_get_victims(engine, 0, nullptr, &count); },
                 "no plan to ask");
  EXPECT_EQ(engine.plan(0, 0), Lines{});
  expect_refused(
      fairwarp_get_reasons, fairwarp_reason{.job = 2}, [](auto& row) { row.job = 99; },
      "rows[1]: there is no job 99");
}

TEST_F(Library, ServesACallerWithLargerStructs) {
  struct Later {
    fairwarp_usage known;
    std::uint64_t added;
  };
  std::array<Later, 2> rows{{{{sizeof(Later), 11, 5}, 0}, {{0, 12, 7}, 1}}};
  expect_refused([&] { return fairwarp_set_usage(engine, &rows[0].known, 2); }, "rows[1] sets");
  rows[1].added = 0;
  EXPECT_OK(fairwarp_set_usage(engine, &rows[0].known, 2));
  std::swap(rows[0].known.association, rows[1].known.association);
  EXPECT_OK(fairwarp_get_usage(engine, &rows[0].known, 2));
  EXPECT_EQ(rows[0].known.usage, 7);
  EXPECT_EQ(rows[1].known.usage, 5);
}

/// The first `size` bytes of each record, back to back, and then bytes that are no field's.
template <class Record>
std::vector<std::uint64_t> cut_to(std::size_t size, std::vector<Record> records) {
  const std::size_t words = size / sizeof(std::uint64_t);
  std::vector<std::uint64_t> packed(records.size() * words + sizeof(Record), UINT64_MAX);
  records.front().size = size;
  for (std::size_t i = 0; i < records.size(); ++i)
    std::memcpy(&packed[i * words], &records[i], size);
  return packed;
}

TEST_F(Library, ServesACallerWithTheFirstReleasesStructs) {
  const auto put = [&]<class Record>(auto call, std::size_t size,
                                     const std::vector<Record>& records) {
    const std::vector<std::uint64_t> packed = cut_to(size, records);
    return call(engine, reinterpret_cast<const Record*>(packed.data()), records.size());
  };
  const std::uint32_t other = 1;
  const std::vector<fairwarp_association> tree{{.id = 3}, {.id = 31, .parent = 3, .is_user = 1}};
  const std::vector<fairwarp_node> nodes{{0, 8, 4, 0, &other, 1}, {0, 9, 4, 0, &other, 1}};
  std::vector jobs(
      2, fairwarp_job{0, 8, FAIRWARP_QUEUED, 0, 31, 0, 0, &other, 1, 2, 8, nullptr, 60, 1000});
  jobs[1].id = 9;
  EXPECT_OK(put(fairwarp_put_associations, 48, tree));
  EXPECT_OK(put(fairwarp_put_nodes, 48, nodes));
  EXPECT_OK(put(fairwarp_put_jobs, 120, jobs));
  expect_refused([&] { return put(fairwarp_put_jobs, 112, jobs); }, "size is 112");

  std::vector<std::uint64_t> room = cut_to(48, std::vector<fairwarp_start>(2));
  std::size_t count = 0;
  EXPECT_OK(fairwarp_plan(engine, 0, 2, reinterpret_cast<fairwarp_start*>(room.data()), &count));
  fairwarp_start second{};
  std::memcpy(&second, &room[6], 48);
  ASSERT_EQ(count, 2);
  EXPECT_EQ(second.job, 9);
  EXPECT_EQ(second.time, 3600);
  EXPECT_EQ(second.range_count, 1);
  EXPECT_EQ(room[12], UINT64_MAX);
}

TEST_F(Library, RefusesABadConfig) {
  for (const auto& [rules, message] : std::vector<std::pair<Rules, const char*>>{
           {{{"PriorityWeightAeg=1"}}, "the nearest is PriorityWeightAge"},
           {{{"bf_window"}}, "expected KEY=VALUE"},
           {{{"partition.gpu.MaxTime=5"}}, "names none of the config's"},
           {{{"partition.batch.Nodes=n1"}}, "a node lists its partitions"},
           {{{"PriorityWeightTRES=gres/gpu=5"}}, "add it to the config's tres"},
           {{{"qos.normal.GrpTRES=gres/gpu=5"}}, "the config's tres does not name gres/gpu"},
           {{.partitions = "a,,b"}, "distinct names"},
           {{.qos = "low,LOW"}, "distinct names"},
           {{.version = "latest"}, "latest"}}) {
    fairwarp_engine* made = engine;
    EXPECT_EQ(create(rules, nullptr, &made), FAIRWARP_BAD_ARGUMENT);
    EXPECT_TRUE(is_line_with(fairwarp_error(), message));
    EXPECT_EQ(made, nullptr);
  }
  EXPECT_EQ(engine.notices, Lines{});
  EXPECT_EQ(Engine(Rules{{"PriorityUsageResetPeriod=DAILY"}}).notices,
            Lines{"PriorityUsageResetPeriod is left to the library's caller, and has no effect"});
}

TEST_F(Library, SaysWhyThereIsNoGpuAndLetsNoExceptionOut) {
  fairwarp_options options{sizeof options, FAIRWARP_CUDA};
  fairwarp_engine* made = nullptr;
  const int driver = std::exchange(emulator::machine().driver_version, 0);
  EXPECT_EQ(create({}, &options, &made), FAIRWARP_NO_GPU);
  EXPECT_TRUE(is_line_with(fairwarp_error(), "driver"));
  emulator::machine().driver_version = driver;

  options.notice = [](void*, const char*) { throw std::logic_error("from the caller"); };
  EXPECT_OK(create({}, &options, &made));
  // A pass brings the GPU into use. It starts on a period's charges when the next ones come.
  std::size_t count = 0;
  EXPECT_OK(fairwarp_rank(made, 0, 0, nullptr, nullptr, &count));
  EXPECT_OK(fairwarp_charge_usage(made, 60, nullptr, 0));
  emulator::plant(emulator::Fault::kFailingLaunches);
  EXPECT_EQ(fairwarp_charge_usage(made, 60, nullptr, 0), FAIRWARP_FAILED);
  emulator::plant(emulator::Fault::kNone);
  EXPECT_EQ(fairwarp_put_jobs(made, nullptr, 0), FAIRWARP_FAILED);
  fairwarp_destroy(made);
}

TEST_F(Library, StartsAPoolOnlyWithMoreThanOneThread) {
  const auto threads_after_pass = [](unsigned cap) {
    const Engine capped(Rules{}, FAIRWARP_CPU, cap);
    put_small_cluster(capped);
    std::vector<OwnJob> jobs(2 * cpu::tuning::kItemsPerTask, job_of(0, 1, 10));
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].id = 10 + i;
    capped.put(jobs);
    EXPECT_EQ(capped.plan(0, 5).size(), 5);
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  EXPECT_LE(threads_after_pass(1), before);
  if (thread_count(0) > 1) {
    EXPECT_GT(threads_after_pass(2), 1);
  }
}

TEST_F(Library, SharesALargeBatchAmongThreadsAndNamesItsFirstBadJob) {
  const Rules rules{{"PriorityWeightJobSize=1000"}};
  const Engine alone(rules);
  const Engine shared(rules, FAIRWARP_CPU, 2);
  std::vector<OwnJob> jobs;
  for (std::uint32_t i = 0; i < 2 * kItemsPerGroupTask + 5; ++i) {
    jobs.push_back(job_of(10 + i, 1 + i % 3, 10));
    if (i % 100 == 0) jobs.back().asks.emplace();
  }
  for (const Engine* each : {&alone, &shared}) {
    put_small_cluster(*each);
    each->put(jobs);
    each->rank(0, 1);
    // Now the requests are known, and the entries are updated.
    each->put(jobs);
  }
  EXPECT_EQ(shared.order(0), alone.order(0));

  jobs[kItemsPerGroupTask].association = jobs[kItemsPerGroupTask + 9].association = 99;
  EXPECT_EQ(shared.try_put(jobs), FAIRWARP_BAD_ARGUMENT);
  EXPECT_EQ(fairwarp_error(),
            "jobs[" + std::to_string(kItemsPerGroupTask) + "]: there is no association 99");
}

}  // namespace
}  // namespace fairwarp::testing
