#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

using std::chrono::days;
using Priorities = std::vector<std::uint32_t>;

constexpr AssocId kUser{1};

/// A cluster of 8 nodes and 64 CPUs, with one user.
class Score : public EveryBackend {
 protected:
  ScoreRules rules{.multifactor = {.cluster_nodes = 8, .cluster_cpus = 64}};
  Multifactor& multifactor = rules.multifactor;
  double fairshare = 0;

  std::unique_ptr<PriorityPasses> queue_of(std::vector<QueueEntry> entries,
                                           const std::vector<std::uint64_t>& tres = {}) const {
    UsedTree site;
    site.user(kRootAssoc, 1, 0);
    for (QueueEntry& entry : entries) entry.assoc = kUser;
    auto passes = make_passes();
    site.load_into(*passes);
    passes->set_fairshare({{0, fairshare}});
    passes->reset_queue(rules);
    passes->append({entries, tres});
    return passes;
  }

  static Priorities scored_at(PriorityPasses& passes, Instant now, EntryId first = {}) {
    passes.score(now, first);
    return copied(passes.priorities());
  }

  Priorities scored(const std::vector<QueueEntry>& entries,
                    const std::vector<std::uint64_t>& tres = {}) const {
    return scored_at(*queue_of(entries, tres), kNow);
  }

  static QueueEntry aged(Duration waited) {
    return {.submit = kNow - waited, .accrue = kNow - waited};
  }

  /// With one point of priority for each second of waiting.
  void weigh_age() {
    multifactor.weight_age = 1024;
    multifactor.max_age = Duration{1024};
  }

  static void expect_the_reference_priorities(std::uint32_t size, std::uint64_t seed) {
    SCOPED_TRACE(::testing::Message() << "size " << size << ", seed " << seed);
    Random random(seed);
    const UsedTree site = random_tree(random, 20);
    const ScoreRules random_weights = random_rules(random);
    std::vector<double> factors(site.tree.size());
    for (double& factor : factors)
      factor = random.chance(0.5) ? random.unit() : random.below(11) / 10.0;
    const auto passes = verified(make_passes());
    site.load_into(*passes);
    passes->set_fairshare(factors);
    passes->reset_queue(random_weights);
    passes->append(random_entries(random, random_weights, site.users, size).batch());
    ASSERT_NO_THROW(passes->score(kNow, EntryId{0}));
    ASSERT_NO_THROW(passes->score(kNow + Duration{300}, EntryId{random.below(size + 1)}));
  }
};

TEST_P(Score, GivesDelftBluesPublishedPriorities) {
  multifactor = {.weight_age = 100'000'000, .weight_fairshare = 1'000'000'000, .max_age = days{14}};
  fairshare = 8078 / 8979.0;
  // The terms print as 5194114 and 899654750, which add up to one more.
  EXPECT_EQ(scored({aged(Duration{62'828})}), Priorities{904'848'863});
  fairshare = 7638 / 8979.0;
  EXPECT_EQ(scored({aged(Duration{0})}), Priorities{850'651'520});

  fairshare = 0.5;
  QueueEntry nice = aged(days{14});
  nice.nice = 100'000'000;
  EXPECT_EQ(scored({aged(days{7}), aged(days{14}), aged(days{99}), nice, aged(Duration{120'960})}),
            (Priorities{550'000'000, 600'000'000, 600'000'000, 500'000'000, 510'000'000}));
  fairshare = 0.51;  // Worth the 1.4 days above.
  EXPECT_EQ(scored({aged(Duration{0})}), Priorities{510'000'000});
}

TEST_P(Score, AgesFromTheAccrueTimeUnlessAccrueAlways) {
  weigh_age();
  const Instant submit = kNow - Duration{500};
  const std::vector<QueueEntry> entries{
      {submit, kNow - Duration{20}}, {submit, kNever}, {submit, kNow + Duration{20}}};
  EXPECT_EQ(scored(entries), (Priorities{20, 1, 1}));
  multifactor.accrue_always = true;
  EXPECT_EQ(scored(entries), (Priorities{500, 500, 500}));
}

TEST_P(Score, AgesExactlyAtTimesPastADoublesPrecision) {
  weigh_age();
  const Instant late = at_second((std::int64_t{1} << 60) + 1);
  const auto passes = queue_of({{late, late}, {kNow, kNow}, {kNow, kNever}});
  EXPECT_EQ(scored_at(*passes, late + Duration{5}), (Priorities{5, 1024, 1}));
}

TEST_P(Score, DividesAssociationPartitionAndQosByTheLargest) {
  multifactor.weight_assoc = 8;
  multifactor.weight_partition = 800;
  multifactor.weight_qos = 80'000;
  rules.partitions = {{.job_factor = 4}, {.job_factor = 2}};
  const QueueEntry entry{.partition = PartitionId{1}, .assoc_priority = 1, .qos_priority = 3};
  EXPECT_EQ(scored({entry}), Priorities{1}) << "a largest value of 0 gives a factor of 0";

  multifactor.largest_assoc_priority = 4;
  multifactor.largest_job_factor = 4;
  multifactor.largest_qos_priority = 4;
  EXPECT_EQ(scored({entry}), Priorities{2 + 400 + 60'000});
  multifactor.normalize_assoc = false;
  EXPECT_EQ(scored({entry}), Priorities{8 + 400 + 60'000});
  multifactor.normalize_partition = false;
  EXPECT_EQ(scored({entry}), Priorities{8 + 1600 + 60'000});
  multifactor.normalize_qos = false;
  EXPECT_EQ(scored({entry}), Priorities{8 + 1600 + 240'000});
}

TEST_P(Score, DividesTresByThePartitionsTotals) {
  rules.partitions.resize(2);
  rules.tres_weights = {1000, 10.5};
  rules.partition_tres = {64, 0, 16, 4};
  const std::vector<QueueEntry> entries{{.partition = PartitionId{0}},
                                        {.partition = PartitionId{1}}};
  EXPECT_EQ(scored(entries, {8, 2, 8, 2}), (Priorities{125, 505}));
  multifactor.normalize_tres = false;
  EXPECT_EQ(scored(entries, {8, 2, 8, 2}), (Priorities{8021, 8021}));
}

TEST_P(Score, AveragesNodesAndCpusForSize) {
  multifactor.weight_size = 1024;
  const std::vector<QueueEntry> entries{
      {.nodes = 2, .cpus = 8}, {.nodes = 2, .cpus = 0}, {.nodes = 20, .cpus = 640}};
  EXPECT_EQ(scored(entries), (Priorities{192, 256, 1024}));
  multifactor.favor_small = true;
  EXPECT_EQ(scored(entries), (Priorities{832, 768, 1}));
}

TEST_P(Score, DividesSizeByMinutesWhenSmallRelativeToTime) {
  multifactor.weight_size = 1024;
  multifactor.small_relative_to_time = true;
  rules.partitions = {{.max_time_minutes = 16}};
  const std::vector<QueueEntry> entries{{.nodes = 2, .cpus = 8, .time_limit_minutes = 4},
                                        {.nodes = 2, .cpus = 32, .time_limit_minutes = 4},
                                        {.nodes = 2, .cpus = 32}};
  EXPECT_EQ(scored(entries), (Priorities{64, 128, 32}));
  multifactor.favor_small = true;
  EXPECT_EQ(scored(entries), (Priorities{960, 896, 992}));
}

TEST_P(Score, AddsSiteSubtractsNiceAndClamps) {
  multifactor.weight_fairshare = 0xffffffff;
  fairshare = 1;
  EXPECT_EQ(scored({{}, {.site = 9}, {.nice = 1}, {.site = -7, .nice = -2}}),
            (Priorities{0xffffffff, 0xffffffff, 0xfffffffe, 0xfffffffa}));
  fairshare = 0;
  EXPECT_EQ(scored({{}, {.site = 9}, {.nice = 1}, {.site = 0x7fffffff, .nice = -0x7fffffff}}),
            (Priorities{1, 9, 1, 0xfffffffe}));
}

TEST_P(Score, AddsThePartitionLastForAJobInSeveralPartitions) {
  // The partition term is 1 - 2^-32. Added to 2^30 it rounds up to a whole point.
  multifactor.weight_partition = 1;
  multifactor.largest_job_factor = 0xffffffff;
  rules.partitions = {{.job_factor = 0xfffffffe}};
  QueueEntry alone{.site = 1 << 30, .nice = (1 << 30) - 5};
  QueueEntry in_several = alone;
  in_several.in_several_partitions = true;
  EXPECT_EQ(scored({alone, in_several}), (Priorities{6, 5}));
}

TEST_P(Score, KeepsTheRoundingOfHugeTermsThatCancel) {
  // Next to 2^60 the fairshare term of 100 is rounded away.
  multifactor.weight_fairshare = 100;
  multifactor.weight_assoc = 1 << 30;
  multifactor.normalize_assoc = false;
  multifactor.normalize_tres = false;
  rules.tres_weights = {-0x1p60};
  rules.partition_tres = {1};
  fairshare = 1;
  EXPECT_EQ(scored({{.assoc_priority = 1 << 30, .site = 7}}, {1}), Priorities{7});
}

TEST_P(Score, LeavesFixedPrioritiesAndRunningJobsUnlessCalculateRunning) {
  const std::vector<QueueEntry> entries{{.site = 5, .fixed_priority = 77, .is_fixed = true},
                                        {.site = 5, .fixed_priority = 0, .is_fixed = true},
                                        {.site = 5, .state = EntryState::kBlocked},
                                        {.site = 5, .state = EntryState::kRunning}};
  EXPECT_EQ(copied(queue_of(entries)->priorities()), (Priorities{77, 0, 0, 0}));
  EXPECT_EQ(scored(entries), (Priorities{77, 0, 5, 0}));
  multifactor.calculate_running = true;
  EXPECT_EQ(scored(entries), (Priorities{77, 0, 5, 5}));
}

TEST_P(Score, NeverLowersAPriorityWhenIncreaseOnly) {
  weigh_age();
  for (const bool increase_only : {false, true}) {
    multifactor.increase_only = increase_only;
    const auto passes = queue_of({aged(Duration{100})});
    passes->score(kNow, EntryId{0});
    EXPECT_EQ(scored_at(*passes, kNow - Duration{40}), Priorities{increase_only ? 100U : 60U});
    EXPECT_EQ(scored_at(*passes, kNow + Duration{40}), Priorities{140});
  }
}

TEST_P(Score, StartsFromTheFirstEntryAskedFor) {
  weigh_age();
  const auto passes = queue_of(std::vector(3, aged(Duration{100})));
  EXPECT_EQ(scored_at(*passes, kNow, EntryId{3}), (Priorities{0, 0, 0}));
  EXPECT_EQ(scored_at(*passes, kNow, EntryId{1}), (Priorities{0, 100, 100}));
  EXPECT_EQ(scored_at(*passes, kNow + Duration{1}, EntryId{2}), (Priorities{0, 100, 101}));
}

TEST_P(Score, KeepsAStoredPriorityThroughAnUpdateButNotAnErasure) {
  const auto passes = queue_of({{.site = 10}, {.site = 20}, {.site = 30}});
  passes->score(kNow, EntryId{0});
  const std::vector<QueueEntry> changed{{.assoc = kUser, .fixed_priority = 3, .is_fixed = true},
                                        {.assoc = kUser, .site = 11}};
  passes->update({{EntryId{2}, EntryId{0}}}, {changed, {}});
  passes->erase({{EntryId{1}}});
  EXPECT_EQ(copied(passes->priorities()), (Priorities{10, 0, 3}));
  EXPECT_EQ(scored_at(*passes, kNow), (Priorities{11, 0, 3}));
  passes->compact();
  EXPECT_EQ(copied(passes->priorities()), (Priorities{11, 3}));
}

TEST_P(Score, MatchesTheReferenceAtEdgeSizes) {
  for (const std::uint32_t size : kEdgeSizes) expect_the_reference_priorities(size, size);
}

TEST_P(Score, MatchesTheReferenceUnderRandomRules) {
  for (std::uint64_t seed = 100; seed < 130; ++seed) expect_the_reference_priorities(200, seed);
}

TEST_P(Score, MatchesTheReferenceOnALargeQueue) {
  expect_the_reference_priorities(kLargeSize, 5);
}

INSTANTIATE_TEST_SUITE_P(, Score, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
