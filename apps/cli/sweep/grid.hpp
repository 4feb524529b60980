#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_scenario.hpp"

namespace fairwarp {

/// Points times repeats.
inline constexpr std::uint32_t kMostSweepRuns = 10'000;

struct GridPoint {
  /// What sets it apart: `short-qos, load=1.2`.
  std::string label;
  std::vector<ScenarioLine> lines;
};

/// Every combination of a scenario and a value from each `KEY=A,B,C`, the last varying fastest. The
/// scenarios are the flags alone, called `baseline`, and the flags with each file; an empty file
/// takes the baseline's place. Throws InputError for what is wrong on any workload.
std::vector<GridPoint> make_grid(const ScenarioOptions& scenarios,
                                 std::span<const std::string> varied, std::uint32_t repeats,
                                 const Notify& notify);

}  // namespace fairwarp
