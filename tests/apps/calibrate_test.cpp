#include "apps/cli/commands/calibrate.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace fairwarp {
namespace {

TEST(Calibration, TakesTheSizeFromWhichTheGpuAlwaysWins) {
  std::vector<Race> races{{100, 2, 1}, {200, 2, 3}, {400, 4, 3}, {800, 8, 3}};
  EXPECT_EQ(break_even(races), 400);
  races.push_back({1600, 9, 9});
  EXPECT_EQ(break_even(races), std::nullopt);
}

}  // namespace
}  // namespace fairwarp
