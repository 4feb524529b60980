// What the comments of fairwarp.h promise, on cases that can be checked by hand.

#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <utility>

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
    // A new node has the whole queue sent again.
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

  expect_refused(
      fairwarp_put_nodes, fairwarp_node{.id = 9, .cpus = 1}, [](auto& node) { node.cpus = 0; },
      "nodes[1]: cpus is 0");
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

TEST_F(Library, RemovesOnlyWhatIsThereAndLeavesNoOrphan) {
  const auto remove = [&](auto call, const std::vector<std::uint64_t>& ids) {
    return [=, this] { return call(engine, ids.data(), ids.size()); };
  };
  expect_refused(remove(fairwarp_remove_jobs, {1, 2, 99}), "ids[2]: there is no job 99");
  expect_refused(remove(fairwarp_remove_nodes, {1, 4}), "there is no node 4");
  expect_refused(remove(fairwarp_remove_associations, {12, 11}), "11 still has waiting jobs");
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
  expect_refused([&] { return fairwarp_probe(engine, nullptr, 0, nullptr); }, "no plan to probe");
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

TEST_F(Library, RefusesABadConfig) {
  for (const auto& [rules, message] : std::vector<std::pair<Rules, const char*>>{
           {{{"PriorityWeightAeg=1"}}, "the nearest is PriorityWeightAge"},
           {{{"bf_window"}}, "expected KEY=VALUE"},
           {{{"partition.gpu.MaxTime=5"}}, "names none of the config's"},
           {{{"partition.batch.Nodes=n1"}}, "a node lists its partitions"},
           {{{"PriorityWeightTRES=gres/gpu=5"}}, "add it to the config's tres"},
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
  // The GPU starts on a period's charges when the next ones come.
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

}  // namespace
}  // namespace fairwarp::testing
