// fairwarp_score(): priorities for a controller that keeps its own queue.

#include <array>
#include <cmath>
#include <utility>

#include "tests/apps/library/engine.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

/// Ageing takes 3600 seconds.
Rules weighted_rules(Lines settings = {}) {
  settings.insert(
      settings.begin(),
      {"PriorityMaxAge=60", "PriorityWeightAge=1000", "PriorityWeightAssoc=200",
       "PriorityWeightFairshare=4000", "PriorityWeightJobSize=800", "PriorityWeightPartition=60",
       "PriorityWeightQOS=40", "PriorityWeightTRES=gres/gpu=16,mem=32"});
  return {std::move(settings), "batch,debug", "normal,high", "mem,license/x,gres/gpu"};
}

constexpr std::array<std::uint64_t, 3> kJobTres{1000, 5, 1};
constexpr std::array<std::uint64_t, 3> kPartitionTres{4000, 0, 8};
constexpr fairwarp_scale kClusterScale{.size = sizeof(fairwarp_scale),
                                       .nodes = 4,
                                       .cpus = 32,
                                       .association_priority = 4,
                                       .job_factor = 4,
                                       .qos_priority = 8};
constexpr fairwarp_standing kStanding{.size = sizeof(fairwarp_standing),
                                      .submit = 100,
                                      .accrue = 900,
                                      .fairshare = 0.5,
                                      .tres = kJobTres.data(),
                                      .partition_tres = kPartitionTres.data(),
                                      .association_priority = 3,
                                      .job_factor = 1,
                                      .qos_priority = 4,
                                      .nodes = 2,
                                      .cpus = 8,
                                      .time_limit_minutes = 10,
                                      .nice = 7,
                                      .site_factor = 2};

std::array<double, 7> terms_in(const fairwarp_factors& f) {
  return {f.age, f.association, f.fairshare, f.job_size, f.partition, f.qos, f.tres};
}

/// At 1800.
std::uint32_t score_of(const Engine& engine, const fairwarp_standing& job,
                       const char* order = nullptr, fairwarp_factors* factors = nullptr) {
  fairwarp_scale scale = kClusterScale;
  scale.order = order;
  std::uint32_t priority = 0;
  EXPECT_OK(fairwarp_score(engine, 1800, &scale, &job, 1, &priority, factors, nullptr));
  return priority;
}

TEST(LibraryScoring, WeighsEachFactor) {
  const Engine engine(weighted_rules());
  const std::array jobs{kStanding,
                        fairwarp_standing{.accrue = FAIRWARP_NEVER, .time_limit_minutes = 1}};
  std::array<std::uint32_t, 2> priorities{};
  std::array<fairwarp_factors, 2> factors{{{sizeof(fairwarp_factors)}}};
  std::vector<double> by_tres(6, -1);
  EXPECT_OK(fairwarp_score(engine, 1800, &kClusterScale, jobs.data(), 2, priorities.data(),
                           factors.data(), by_tres.data()));
  EXPECT_EQ(terms_in(factors[0]), (std::array<double, 7>{250, 150, 2000, 300, 15, 20, 10}));
  EXPECT_EQ(terms_in(factors[1]), (std::array<double, 7>{}));
  EXPECT_EQ(by_tres, (std::vector<double>{8, 0, 2, 0, 0, 0}));
  EXPECT_EQ(priorities, (std::array<std::uint32_t, 2>{2745 + 2 - 7, 1}));
  EXPECT_EQ(score_of(engine, kStanding), 2740);
}

TEST(LibraryScoring, AgreesWithARankOfTheSameJob) {
  for (const char* const flag :
       {"PriorityFavorSmall=NO", "PriorityFavorSmall=YES", "PriorityFlags=SMALL_RELATIVE_TO_TIME",
        "PriorityFlags=ACCRUE_ALWAYS,NO_NORMAL_ALL", "PriorityType=priority/basic"}) {
    SCOPED_TRACE(flag);
    const Engine engine(weighted_rules({flag, "partition.batch.PriorityJobFactor=1",
                                        "partition.debug.PriorityJobFactor=4",
                                        "qos.normal.Priority=4", "qos.high.Priority=8"}));
    engine.put({{.id = 11, .user = 1, .is_user = 1, .shares = 1, .priority = 3},
                {.id = 12, .user = 2, .is_user = 1, .shares = 1, .priority = 4}});
    engine.set_usage({{0, 0, 60}, {0, 11, 60}});
    for (const std::uint64_t id : {1, 2, 3, 4})
      engine.put({OwnNode{{.id = id, .cpus = 8}, {0}, {1000, 0, 2}}});
    OwnJob job = job_of(1, 2, 10);
    job.submit = 100;
    job.accrue = 900;
    job.cpus = 8;
    job.amounts = {1000, 5, 1};
    job.nice = 7;
    job.site_factor = 2;
    engine.put({job});

    std::vector<fairwarp_factors> ranked;
    const std::uint32_t priority = engine.rank(1800, 1, &ranked).at(0).priority;
    fairwarp_factors scored{sizeof scored};
    EXPECT_EQ(score_of(engine, kStanding, nullptr, &scored), priority);
    EXPECT_EQ(terms_in(scored), terms_in(ranked[0]));
  }
}

TEST(LibraryScoring, TakesAFormulaInPlaceOfTheWeights) {
  const Engine engine(weighted_rules());
  // The float 1 is 0x3f800000. The sign bit is turned over, and for a negative value every bit.
  for (const auto& [order, priority] : {std::pair{"2 * fairshare", 0xbf800000U},
                                        {"wait / 1700 * limit / 600", 0xbf800000U},
                                        {"(now - submit) / 1700 * procs / nodes", 0xc0800000U},
                                        {"0 - 1", 0x407fffffU},
                                        {"0 * (0 - 1)", 0x80000000U},
                                        {"1 / 0", 0xff7fffffU},
                                        {"0 / 0", 1U}}) {
    fairwarp_factors factors{.size = sizeof factors, .age = 1};
    EXPECT_EQ(score_of(engine, kStanding, order, &factors), priority) << order;
    EXPECT_EQ(terms_in(factors), (std::array<double, 7>{})) << order;
  }
  EXPECT_EQ(score_of(engine, kStanding), 2740);
}

TEST(LibraryScoring, RefusesBadInput) {
  const Engine engine(weighted_rules());
  std::array<std::uint32_t, 2> priorities{};
  const auto expect_refused = [&](auto spoil, std::string_view message) {
    fairwarp_scale scale = kClusterScale;
    std::array jobs{kStanding, kStanding};
    spoil(scale, jobs[1]);
    EXPECT_EQ(
        fairwarp_score(engine, 0, &scale, jobs.data(), 2, priorities.data(), nullptr, nullptr),
        FAIRWARP_BAD_ARGUMENT);
    EXPECT_TRUE(is_line_with(fairwarp_error(), message));
  };
  expect_refused([](auto& scale, auto&) { scale.size = 0; }, "scale: size is 0");
  expect_refused([](auto& scale, auto&) { scale.unused = 1; }, "unused is 1");
  expect_refused([](auto& scale, auto&) { scale.order = "wait * colour"; },
                 "there is no variable 'colour'");
  expect_refused([](auto&, auto& job) { job.fairshare = 1.5; }, "jobs[1]: fairshare is 1.5");
  expect_refused([](auto&, auto& job) { job.fairshare = NAN; }, "fairshare is nan");
  expect_refused([](auto&, auto& job) { job.submit = -1; }, "submit is -1");
  expect_refused([](auto&, auto& job) { job.accrue = -1; }, "accrue is -1");
  expect_refused([](auto&, auto& job) { job.time_limit_minutes = 0; }, "time_limit_minutes is 0");
  expect_refused([](auto&, auto& job) { job.in_several_partitions = 2; }, "partitions is 2");
  expect_refused([](auto&, auto& job) { job.unused = 1; }, "jobs[1]: unused is 1");

  EXPECT_EQ(fairwarp_score(engine, 0, nullptr, &kStanding, 1, priorities.data(), nullptr, nullptr),
            FAIRWARP_BAD_ARGUMENT);
  EXPECT_EQ(fairwarp_score(engine, 0, &kClusterScale, &kStanding, 1, nullptr, nullptr, nullptr),
            FAIRWARP_BAD_ARGUMENT);
  EXPECT_OK(fairwarp_score(engine, 0, &kClusterScale, nullptr, 0, nullptr, nullptr, nullptr));
  EXPECT_EQ(score_of(engine, kStanding), 2740);
}

}  // namespace
}  // namespace fairwarp::testing
