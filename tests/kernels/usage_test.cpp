#include "kernels/arithmetic/usage.hpp"

#include <algorithm>
#include <array>

#include "kernels/arithmetic/billing.hpp"
#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

using std::chrono::days;
using Values = std::vector<double>;

constexpr Duration kPeriod{300};

/// The rate under CPU=1.0,Mem=0.25G,GRES/gpu=300, and 5 for each licence.
double rate(BillingMode mode, std::uint64_t cpus, std::uint64_t gib, std::uint64_t gpus = 0,
            std::uint64_t licences = 0) {
  const std::array<BilledTres, 4> weighted{{{TresKind::kNodeResource, cpus, 1},
                                            {TresKind::kNodeResource, gib * 1024, 0.25 / 1024},
                                            {TresKind::kGres, gpus, 300},
                                            {TresKind::kGlobal, licences, 5}}};
  return billing_rate(weighted, mode, cpus);
}

TEST(Billing, SumsTheWeightedResourcesAsDelftBluePublishes) {
  EXPECT_EQ(rate(BillingMode::kSum, 8, 24), 14);
  EXPECT_EQ(rate(BillingMode::kSum, 1, 1, 1), 301.25);
}

TEST(Billing, MaxTresTakesTheLargestOfANodesResourcesAndAddsTheRest) {
  EXPECT_EQ(rate(BillingMode::kMaxTres, 8, 24, 0, 2), 8 + 10);
  EXPECT_EQ(rate(BillingMode::kMaxTres, 2, 24, 0, 2), 6 + 10);
  EXPECT_EQ(rate(BillingMode::kMaxTres, 8, 24, 1, 2), 300 + 10);
}

TEST(Billing, MaxTresGresAddsGresToo) {
  EXPECT_EQ(rate(BillingMode::kMaxTresGres, 8, 24, 1, 2), 8 + 300 + 10);
}

TEST(Billing, IsTheCpuCountWithoutWeights) {
  EXPECT_EQ(billing_rate({}, BillingMode::kMaxTres, 48), 48);
}

TEST(Billing, ChargesTheUntruncatedRateTimesTheUsageFactor) {
  const double billing = rate(BillingMode::kSum, 1, 3);
  const double no_decay = decay_factor(Duration{0}, Duration{20});
  EXPECT_EQ(usage_of_run(Duration{20}, no_decay, billing, 1), 35);
  EXPECT_EQ(usage_of_run(Duration{20}, no_decay, billing, 2.5), 87.5);
}

TEST(DecayFactor, LeavesALittleOverHalfAfterAHalfLife) {
  EXPECT_NEAR(decay_factor(days{2}, kPeriod), 0.998797596055099, 1e-15);
  EXPECT_NEAR(decay_factor(days{2}, days{2}), 0.500073, kSixDecimals);
  EXPECT_NEAR(decay_factor(days{2}, days{4}), 0.250073, kSixDecimals);
  EXPECT_NEAR(decay_factor(days{14}, kPeriod), 0.999828139720436, 1e-15);
  EXPECT_NEAR(decay_factor(days{14}, 8064 * kPeriod), 0.250074, kSixDecimals);
  EXPECT_NEAR(decay_factor(days{14}, 12'096 * kPeriod), 0.125055, kSixDecimals);
}

class Usage : public EveryBackend {
 protected:
  static void expect_the_reference_usage(std::uint32_t size, std::uint32_t charges) {
    SCOPED_TRACE(::testing::Message() << "size and seed " << size << ", charges " << charges);
    Random random(size);
    const UsedTree site = random_tree(random, size);
    const auto passes = verified(make_passes());
    site.load_into(*passes);
    for (int period = 0; period < 2; ++period) {
      ASSERT_NO_THROW(passes->decay(random.unit()));
      ASSERT_NO_THROW(passes->charge(random_charges(random, site.tree, charges)));
    }
  }
};

TEST_P(Usage, StartsAsALoneRoot) {
  const auto passes = make_passes();
  passes->decay(0.5);
  passes->charge({});
  EXPECT_EQ(copied(passes->usage()), Values{0});
  passes->charge({{{kRootAssoc, 2.5}}});
  EXPECT_EQ(copied(passes->usage()), Values{2.5});
}

TEST_P(Usage, OfARunningJobGrowsByDecayedSlices) {
  UsedTree site;
  const AssocId user = site.user(kRootAssoc, 1, 0);
  const auto passes = make_passes();
  site.load_into(*passes);
  const double factor = decay_factor(days{2}, kPeriod);
  const double slice = usage_of_run(kPeriod, factor, 14, 1);
  Values after{0};
  for (int period = 1; period <= 12; ++period) {
    passes->decay(factor);
    passes->charge({{{user, slice}}});
    after.push_back(passes->usage()[index(user)]);
  }
  EXPECT_NEAR(after[1], 4194.949903, kSixDecimals);
  EXPECT_NEAR(after[2], 8384.855783, kSixDecimals);
  EXPECT_NEAR(after[12], 50007.823924, kSixDecimals);
  EXPECT_NEAR(slice / (1 - factor), 3488802.51, 0.005);
}

TEST_P(Usage, ClimbsThroughParentAccountsToTheRoot) {
  UsedTree site;
  const AssocId faculty = site.account(kRootAssoc, 1);
  const AssocId department = site.account(faculty, kParentShares);
  const AssocId group = site.account(department, kParentShares);
  const AssocId inner = site.user(group, 1, 0);
  const AssocId outer = site.user(faculty, 1, 0);
  site.user(kRootAssoc, 1, 100);
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->charge({{{inner, 1}, {outer, 2}, {inner, 4.5}, {department, 8}}});
  EXPECT_EQ(copied(passes->usage()), (Values{115.5, 15.5, 13.5, 5.5, 5.5, 2, 100}));
}

TEST_P(Usage, StopsAtTheFloorUntilAReset) {
  UsedTree site;
  site.user(kRootAssoc, 1, 0);
  site.user(kRootAssoc, 1, 3 * kUsageFloor);
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->decay(0.5);
  EXPECT_EQ(copied(passes->usage()), (Values{1.5 * kUsageFloor, 0, 1.5 * kUsageFloor}));
  passes->decay(1e-300);  // The product underflows to 0.
  EXPECT_EQ(copied(passes->usage()), (Values{kUsageFloor, 0, kUsageFloor}));
  passes->decay(0);
  EXPECT_EQ(copied(passes->usage()), (Values{0, 0, 0}));
}

TEST_P(Usage, DoesNotDependOnTheOrderOfCharges) {
  // Added one by one to 2^53, each of the small charges would be rounded away.
  std::vector<Charge> charges(9, {kRootAssoc, 0.75});
  for (Charge& large : {std::ref(charges.front()), std::ref(charges.back())}) {
    large.billing_seconds = 0x1p53;
    const auto passes = make_passes();
    passes->charge(charges);
    EXPECT_EQ(passes->usage()[0], 0x1p53 + 6);
    large.billing_seconds = 0.75;
  }
}

TEST_P(Usage, HoldsChargesNearTheirBound) {
  UsedTree site;
  const AssocId user = site.user(kRootAssoc, 1, 0);
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->charge({{{user, 0x1p62}, {user, 0x1p61}, {kRootAssoc, 0x1p60}}});
  EXPECT_EQ(copied(passes->usage()), (Values{7 * 0x1p60, 6 * 0x1p60}));
}

TEST_P(Usage, ClimbsADeepChain) {
  UsedTree site;
  std::vector<Charge> charges;
  AssocId deepest = kRootAssoc;
  for (int level = 0; level < 100; ++level) {
    deepest = site.account(deepest, level % 7 == 0 ? kParentShares : 1);
    charges.push_back({deepest, 1});
  }
  const auto passes = make_passes();
  site.load_into(*passes);
  passes->charge(charges);
  const Values usage = copied(passes->usage());
  for (int level = 1; level <= 100; ++level) EXPECT_EQ(usage[level], 101 - level);
}

TEST_P(Usage, MatchesTheReferenceAtEdgeSizes) {
  for (const std::uint32_t size : kEdgeSizes) expect_the_reference_usage(size, size);
  expect_the_reference_usage(1000, 3);
  expect_the_reference_usage(3, 1000);
}

TEST_P(Usage, MatchesTheReferenceOnALargeTree) {
  expect_the_reference_usage(kLargeSize, kLargeSize);
  expect_the_reference_usage(kLargeSize, 700);
}

INSTANTIATE_TEST_SUITE_P(, Usage, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
