#include <cmath>

#include "kernels/arithmetic/usage.hpp"
#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

using Ranks = std::vector<long>;
constexpr std::uint32_t kParent = kParentShares;

class FairTree : public EveryBackend {
 protected:
  /// Each user's rank, in the order in which the users were added.
  static Ranks ranks(const UsedTree& site) {
    const auto passes = verified(make_passes());
    site.load_into(*passes);
    passes->rank_fair_tree();
    const auto factors = passes->fairshare();
    const auto users = static_cast<double>(site.users.size());
    Ranks result;
    for (const AssocId user : site.users)
      result.push_back(std::lround(factors[index(user)] * users));
    return result;
  }

  /// Ranks afresh, after a few charges, after many, and after a reset: a back end may start from
  /// its last order.
  static void expect_the_reference_ranks(const UsedTree& site, std::uint64_t seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    const auto size = static_cast<std::uint32_t>(site.tree.size());
    const auto passes = verified(make_passes());
    site.load_into(*passes);
    ASSERT_NO_THROW(passes->rank_fair_tree());
    for (const auto& [factor, charges] :
         {std::pair{0.99, 1 + size / 100}, {1e-6, size}, {0.0, 2}}) {
      passes->decay(factor);
      passes->charge(random_charges(random, site.tree, charges));
      ASSERT_NO_THROW(passes->rank_fair_tree());
    }
  }

  static UsedTree siblings(const std::vector<double>& usage) {
    UsedTree site;
    for (const double used : usage) site.user(kRootAssoc, 1, used);
    return site;
  }
};

TEST_P(FairTree, GivesAccountsNoFactor) {
  const auto passes = make_passes();
  passes->rank_fair_tree();
  EXPECT_EQ(copied(passes->fairshare()), std::vector<double>{0});

  UsedTree site;
  site.user(site.account(kRootAssoc, 1), 1, 5);
  site.load_into(*passes);
  passes->set_fairshare({{0.25, 0.5, 0.75}});
  EXPECT_EQ(copied(passes->fairshare()), (std::vector<double>{0.25, 0.5, 0.75}));
  passes->rank_fair_tree();
  EXPECT_EQ(copied(passes->fairshare()), (std::vector<double>{0, 0, 1}));
  site.load_into(*passes);
  EXPECT_EQ(copied(passes->fairshare()), (std::vector<double>{0, 0, 0}));
}

TEST_P(FairTree, SkipsTheRanksOfTiedUsers) {
  EXPECT_EQ(ranks(siblings({30, 0, 10, 10, 50})), (Ranks{2, 5, 4, 4, 1}));
  EXPECT_EQ(ranks(siblings(std::vector<double>(300, 7))), Ranks(300, 300));
  EXPECT_EQ(ranks(siblings(std::vector<double>(300, 0))), Ranks(300, 300));
}

TEST_P(FairTree, SeesTheLastBitOfUsageAndTheFloor) {
  EXPECT_EQ(ranks(siblings({1 + 0x1p-51, 1, 1 + 0x1p-52, 1})), (Ranks{1, 4, 2, 4}));
  EXPECT_EQ(ranks(siblings({kUsageFloor, 0x1p99, 0, 2 * kUsageFloor})), (Ranks{3, 1, 4, 2}));
}

TEST_P(FairTree, WalksTiedAccountsInStoredOrderWithoutPooling) {
  UsedTree site;
  site.user(kRootAssoc, 1, 0);
  const AssocId a = site.account(kRootAssoc, 1);
  const AssocId b = site.account(kRootAssoc, 1);
  site.user(a, 1, 10);
  site.user(a, 1, 90);
  site.user(b, 1, 40);
  site.user(b, 1, 60);
  EXPECT_EQ(ranks(site), (Ranks{5, 4, 3, 3, 1}));
  site.tree.stored_order[a] = 1;
  EXPECT_EQ(ranks(site), (Ranks{5, 3, 1, 4, 3}));
}

TEST_P(FairTree, SplitsRatiosThatAreEqualOnlyOnPaper) {
  UsedTree site;
  site.user(kRootAssoc, 1, 0);
  const AssocId d = site.account(kRootAssoc, 1);
  site.user(d, kParent, 20);
  site.user(d, 40, 20);
  site.user(d, 50, 25);
  const AssocId dd = site.account(d, kParent);
  site.user(dd, kParent, 10);
  site.user(dd, 30, 10);
  site.user(dd, 50, 25);
  EXPECT_EQ(ranks(site), (Ranks{7, 6, 1, 3, 6, 4, 3}));
}

TEST_P(FairTree, RanksTheTreeOfSlurmsRegressionTest) {
  UsedTree site;
  Ranks expected;
  const auto user = [&](AssocId under, std::uint32_t shares, double used, long rank) {
    site.user(under, shares, used);
    expected.push_back(rank);
  };
  const AssocId a = site.account(kRootAssoc, 40);
  user(site.account(a, 30), 1, 20, 13);
  const AssocId ab = site.account(a, 10);
  user(ab, 1, 25, 11);
  user(ab, 1, 0, 12);
  const AssocId b = site.account(kRootAssoc, 60);
  user(site.account(b, 25), 1, 25, 15);
  user(site.account(b, 35), 1, 0, 16);
  user(site.account(kRootAssoc, 0), 0, 30, 1);
  const AssocId d = site.account(kRootAssoc, 50);
  user(d, kParent, 20, 10);
  user(d, 40, 20, 5);
  user(d, 50, 25, 7);
  const AssocId da = site.account(d, kParent);
  user(da, kParent, 10, 10);
  user(da, 30, 10, 8);
  user(da, 50, 25, 7);
  const AssocId e = site.account(kRootAssoc, 10);
  user(site.account(e, 10), 10, 0, 21);
  user(e, 10, 0, 21);
  const AssocId f = site.account(kRootAssoc, 20);
  user(f, 10, 0, 21);
  user(f, 20, 0, 21);
  const AssocId g = site.account(kRootAssoc, 8);
  user(g, 10, 10, 4);
  const AssocId ga = site.account(g, 10);
  user(ga, 20, 4, 4);
  user(ga, 20, 6, 2);
  user(kRootAssoc, 10, 0, 21);
  user(kRootAssoc, 10, 10, 14);
  EXPECT_EQ(ranks(site), expected);
}

TEST_P(FairTree, MakesSiblingsOfTheUsersOfParentDepartments) {
  UsedTree site;
  const AssocId faculty = site.account(kRootAssoc, 1);
  const AssocId department = site.account(faculty, kParent);
  site.user(department, 1, 10);
  site.user(department, 1, 60);
  site.user(site.account(site.account(faculty, kParent), kParent), 1, 30);
  EXPECT_EQ(ranks(site), (Ranks{3, 1, 2}));
}

TEST_P(FairTree, RanksProjectsWithinInstitutions) {
  UsedTree site;
  const auto project = [&](AssocId institution, std::uint32_t allocation, double used) {
    const AssocId account = site.account(institution, allocation);
    site.user(account, kParent, used);
    site.user(account, kParent, 0);
  };
  const AssocId x = site.account(kRootAssoc, 60);
  const AssocId y = site.account(kRootAssoc, 40);
  project(x, 300'000, 500);
  project(x, 100'000, 200);
  project(y, 50'000, 200);
  project(y, 150'000, 100);
  EXPECT_EQ(ranks(site), (Ranks{4, 4, 2, 2, 6, 6, 8, 8}));

  site = {};
  for (const double used : {0, 100, 300, 600}) site.user(site.account(kRootAssoc, 1), 1, used);
  EXPECT_EQ(ranks(site), (Ranks{4, 3, 2, 1}));
}

TEST_P(FairTree, PutsZeroSharesLastEvenWhenIdle) {
  UsedTree site;
  site.user(kRootAssoc, 0, 0);
  site.user(kRootAssoc, 1, 1e9);
  site.user(kRootAssoc, 0, 5);
  EXPECT_EQ(ranks(site), (Ranks{2, 3, 2}));
}

TEST_P(FairTree, LetsAnEmptyAccountTieStrangersOrUseUpATie) {
  UsedTree strangers;
  strangers.user(strangers.account(kRootAssoc, 1), 1, 1);
  strangers.usage[index(strangers.account(kRootAssoc, 1))] = 10;
  strangers.user(strangers.account(kRootAssoc, 1), 1, 10);
  EXPECT_EQ(ranks(strangers), (Ranks{2, 2}));

  UsedTree used_up;
  used_up.user(kRootAssoc, 1, 10);
  const AssocId tied = used_up.account(kRootAssoc, 1);
  used_up.user(tied, 1, 10);
  EXPECT_EQ(ranks(used_up), (Ranks{2, 2}));
  used_up.account(tied, 1);
  EXPECT_EQ(ranks(used_up), (Ranks{2, 1}));
}

TEST_P(FairTree, PlacesAParentAccountByItsFixedLevelFairshare) {
  // The tie that the second account inherits goes to its first sibling, which is the `parent`
  // account unless the user's level fairshare, total / used, is at least 2^32 - 2.
  for (const auto& [total, rank] : {std::pair{0x1p32 - 3, 1}, {0x1p32 - 2, 2}, {0x1p32 - 1, 2}}) {
    UsedTree site;
    site.user(kRootAssoc, 1, total);
    const AssocId tied = site.account(kRootAssoc, 1);
    site.account(tied, kParent);
    site.user(tied, 1, 1);
    site.usage[index(tied)] = total;
    EXPECT_EQ(ranks(site), (Ranks{2, rank})) << total;
  }
}

TEST_P(FairTree, TiesSiblingsUnderAnAccountWithNoUsageOfItsOwn) {
  UsedTree site = siblings({3, 1, 2});
  site.usage[index(kRootAssoc)] = 0;
  EXPECT_EQ(ranks(site), (Ranks{3, 3, 3}));
}

TEST_P(FairTree, GivesTheFactorsOfARealSlurm) {
  const auto passes = make_passes();
  for (const char* name : {"fairtree-corners", "fairtree-corners-26.05", "fairtree-no-usage",
                           "fairtree-random", "fairtree-random-ties"}) {
    const CapturedTree slurm(name);
    ASSERT_FALSE(slurm.factors.empty()) << name;
    passes->load_tree(slurm.tree, slurm.usage);
    passes->rank_fair_tree();
    const auto factors = passes->fairshare();
    for (const auto& [assoc, row, printed] : slurm.factors) {
      EXPECT_NEAR(factors[index(assoc)], printed, kSixDecimals) << name << ": " << row;
    }
  }
}

TEST_P(FairTree, MatchesTheReferenceOnADeepChain) {
  UsedTree site;
  AssocId deepest = kRootAssoc;
  for (std::uint32_t level = 0; level < 100; ++level) {
    site.user(deepest, 1, level % 3);
    deepest = site.account(deepest, level % 7 == 0 ? kParent : 1);
  }
  expect_the_reference_ranks(site, 1);
}

TEST_P(FairTree, MatchesTheReferenceAmongNearTies) {
  Random random(2);
  UsedTree site;
  for (int i = 0; i < 300; ++i) {
    const std::uint32_t shares = random.between(1, 12);
    site.user(kRootAssoc, shares, shares * (1 + 0x1p-52 * random.below(4)));
  }
  expect_the_reference_ranks(site, 2);
}

TEST_P(FairTree, FollowsGroupsThatOnlyDecayDownToTheFloor) {
  Random random(5);
  UsedTree site;
  for (int i = 0; i < 12; ++i) {
    const AssocId account = site.account(kRootAssoc, 1);
    // In some groups ratios are equal on paper, so that each decay can tie or part them.
    for (const std::uint32_t shares : {1U, 3U, 3U, 7U}) {
      site.user(account, shares, i % 3 == 0 ? 100.0 * shares : random.below(4) * 1000.0);
    }
  }
  const auto passes = make_passes();
  const auto expected = make_priority_passes({Backend::kReference}, 0, 0);
  for (PriorityPasses* each : {passes.get(), expected.get()}) site.load_into(*each);
  for (int period = 0; period < 24; ++period) {
    const double factor = period == 20 ? 0 : period < 10 ? 0.99 : 0x1.3p-130;
    const auto charges = random_charges(random, site.tree, period % 2);
    for (PriorityPasses* each : {passes.get(), expected.get()}) {
      each->decay(factor);
      each->charge(charges);
      each->rank_fair_tree();
    }
    ASSERT_EQ(copied(passes->fairshare()), copied(expected->fairshare())) << "period " << period;
  }
}

TEST_P(FairTree, MatchesTheReferenceAtEdgeSizes) {
  for (const std::uint32_t size : kEdgeSizes) {
    Random random(size);
    expect_the_reference_ranks(random_tree(random, size), size);
    std::vector<double> usage(size);
    for (double& used : usage) used = random.below(size);
    expect_the_reference_ranks(siblings(usage), size);
  }
}

TEST_P(FairTree, MatchesTheReferenceOnALargeTree) {
  Random random(3);
  expect_the_reference_ranks(random_tree(random, kLargeSize), 3);
}

TEST_P(FairTree, MatchesTheReferenceOnOneLargeAccount) {
  Random random(4);
  std::vector<double> usage(kLargeSize);
  for (double& used : usage) used = random.chance(0.4) ? 0 : random.below(30'000);
  expect_the_reference_ranks(siblings(usage), 4);
}

INSTANTIATE_TEST_SUITE_P(, FairTree, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
