#include "scheduler/simulation/formula.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "scheduler/simulation/formula_range.hpp"

namespace fairwarp {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"wait", "limit"});

/// With `wait` at 5 and `limit` at 2.
double value_of(std::string_view text) {
  return Formula(text, kNames).evaluate(std::array{5.0, 2.0});
}

TEST(Formula, WorksOutEveryOperatorAndFunction) {
  const std::vector<std::pair<const char*, double>> cases{
      {"3*wait + 1 - limit/4", 15.5},
      {"-wait + +limit", -3},
      {"wait^2 + limit^4", 41},
      {"(wait - limit)^3", 27},
      {"limit^-2", 0.25},
      {"(wait + 4)^0.5 + limit^wait + limit^20", 35 + 1'048'576},
      {"(wait<5) + 2*(wait<=5) + 4*(wait>limit) + 8*(limit>=wait)", 6},
      {"(wait==5) + 2*(wait!=5) + 4*(wait && limit-2) + 8*(wait || limit-2)", 9},
      {"wait > 9 ? 1 : limit > 1 ? wait - limit : 4", 3},
      {"min(wait, 7, limit) + 10*max(limit, wait, 3)", 52},
      {"sum(wait, limit, 1) + avg(wait, limit)", 11.5},
      {"abs(limit - wait) + sqrt(wait + 4) + sign(-wait) + rint(wait / 4)", 6},
      {"log10(wait * limit) + atan2(limit, wait)", 1 + std::atan2(2, 5)}};
  for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text), value) << text;
}

/// As `wait` rises from 0 to 100, with a steady `limit` from 60 to 90.
ValueRange range_with_wait(std::string_view text) {
  const std::array<ValueRange, 2> ranges{{{0, 100, Trend::kRises}, {60, 90}}};
  return range_of(Formula(text, kNames).terms(), ranges);
}

TEST(Formula, ProvesTheTrendsOfUsualOrders) {
  for (const char* text :
       {"(wait + limit) / limit", "(wait / limit)^3", "wait^2", "log(wait + 1)", "(wait - 50)^3",
        "wait / log2(limit)", "min(wait, limit)", "(wait > 10) * limit", "limit > 70 ? wait : 0"}) {
    EXPECT_EQ(range_with_wait(text).trend, Trend::kRises) << text;
  }
  for (const char* text : {"limit - wait", "limit / (wait + 1)", "wait * (10 - limit)", "wait < 10",
                           "-(wait / limit)", "(wait - 100)^2"}) {
    EXPECT_EQ(range_with_wait(text).trend, Trend::kFalls) << text;
  }
  EXPECT_EQ(range_with_wait("log(limit) - limit").trend, Trend::kSteady);
}

TEST(Formula, ClaimsNoTrendWhereTheValueTurns) {
  for (const char* text :
       {"sin(wait)", "(wait - 50)^2", "abs(wait - 50)", "wait * (100 - wait)", "1 / (wait - 50)",
        "wait == 50", "wait > 50 ? 0 : wait", "max(wait, 100 - wait)"}) {
    EXPECT_EQ(range_with_wait(text).trend, Trend::kUnknown) << text;
  }
}

TEST(Formula, ClaimsNoBoundWhereTheValueMayNotBeFinite) {
  EXPECT_EQ(range_with_wait("wait / (limit - 10)").most, 2);
  for (const char* text : {"limit / wait", "log(wait)", "sqrt(wait - 1)", "exp(wait * limit)",
                           "max(min(log(wait - 1), 5), 0)", "(wait - 1)^0.5", "wait^-1"}) {
    EXPECT_FALSE(range_with_wait(text).is_bounded()) << text;
  }
}

}  // namespace
}  // namespace fairwarp
