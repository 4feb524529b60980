#include "scheduler/simulation/formula.hpp"

#include <gtest/gtest.h>

#include <array>

namespace fairwarp {
namespace {

/// As `wait` rises from 0 to 100, with a steady `limit` of 60.
Formula::Trend trend_of(std::string_view text) {
  const auto names = std::to_array<std::string_view>({"wait", "limit"});
  const std::array<Formula::Range, 2> ranges{{{0, 100, Formula::Trend::kRises}, {60, 60}}};
  return Formula(text, names).trend(ranges);
}

TEST(Formula, ProvesTheTrendsOfUsualOrders) {
  for (const char* text : {"(wait + limit) / limit", "(wait / limit)^3", "wait^2", "log(wait + 1)",
                           "wait / log2(limit)", "min(wait, limit)", "(wait > 10) * limit"}) {
    EXPECT_EQ(trend_of(text), Formula::Trend::kRises) << text;
  }
  for (const char* text :
       {"limit - wait", "limit / (wait + 1)", "wait * (10 - limit)", "wait < 10"}) {
    EXPECT_EQ(trend_of(text), Formula::Trend::kFalls) << text;
  }
  EXPECT_EQ(trend_of("sin(limit) - limit"), Formula::Trend::kSteady);
}

TEST(Formula, ClaimsNoTrendWhereTheValueTurns) {
  for (const char* text :
       {"sin(wait)", "(wait - 50)^2", "abs(wait - 50)", "wait * (100 - wait)", "1 / (wait - 50)",
        "wait == 50", "wait > 50 ? 0 : wait", "max(wait, 100 - wait)"}) {
    EXPECT_EQ(trend_of(text), Formula::Trend::kUnknown) << text;
  }
}

}  // namespace
}  // namespace fairwarp
