#include "tests/scheduler/laws.hpp"

#include <gtest/gtest.h>

#include <map>

#include "scheduler/simulation/policies.hpp"

namespace fairwarp {
namespace {

using testing::expect_laws_on_both_paths;
using testing::seeds;

TEST(Laws, HoldUnderSlurm) {
  std::map<Ending, int> endings;
  for (std::uint64_t seed = 1; seed <= seeds(60) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    for (const auto& run : expect_laws_on_both_paths(testing::random_site(seed, 80)))
      ++endings[run.ending];
  }
  for (int i = 0; i <= static_cast<int>(Ending::kPending); ++i) {
    const auto ending = static_cast<Ending>(i);
    EXPECT_GT(endings[ending], 0) << "no case has a job that ends as " << ending_name(ending);
  }
}

// On this site cores are oversubscribed, and one socket fills up before the other.
TEST(Laws, GiveAJobAllItsCpusBesideAFullSocket) {
  const testing::RandomCase input = testing::random_site(161, 80);
  ASSERT_TRUE(std::ranges::any_of(input.workload.site.partitions,
                                  [](const Partition& each) { return each.jobs_per_core > 1; }));
  expect_laws_on_both_paths(input);
}

TEST(Laws, HoldUnderTheOtherPolicies) {
  for (const PolicyKind& kind : policy_kinds().subspan(1)) {
    for (std::uint64_t seed = 1; seed <= seeds(10) && !HasFailure(); ++seed) {
      SCOPED_TRACE(std::string(kind.name) + ", seed " + std::to_string(seed));
      testing::RandomCase input = testing::random_site(seed, 80);
      input.scenario = {.policy = std::string(kind.name)};
      expect_laws_on_both_paths(input);
    }
  }
}

}  // namespace
}  // namespace fairwarp
