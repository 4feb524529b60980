#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_scenario.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

/// Points times repeats: of a sweep that keeps a folder for each run, and of any sweep.
inline constexpr std::uint32_t kMostKeptRuns = 10'000;
inline constexpr std::uint32_t kMostSweepRuns = 100'000;

struct GridPoint {
  /// What sets it apart: `short-qos, load=1.2`.
  std::string label;
  std::vector<ScenarioLine> lines;
  /// See Variant.
  std::vector<Setting> coordinates;
};

struct GridAxis {
  std::string key;
  std::vector<std::string> values;
};

/// Each is `KEY=A,B,C`. Throws InputError.
std::vector<GridAxis> read_axes(std::span<const std::string> varied);

/// The point with one more coordinate.
GridPoint placed(GridPoint point, const std::string& key, const std::string& value);

/// The baseline, which is the flags alone, and every combination of a scenario and a value from
/// each `KEY=A,B,C`, the last varying fastest. The scenarios are the flags alone and with each
/// file. An empty file names the baseline, and a point that changes nothing takes its place. Throws
/// InputError for what is wrong on any workload.
std::vector<GridPoint> make_grid(const ScenarioOptions& scenarios,
                                 std::span<const std::string> varied, std::uint32_t repeats,
                                 const Notify& notify);

/// Where there are several repeats, each has its own seed, and some jitter.
std::vector<ScenarioLine> lines_of_run(const GridPoint& point, std::uint32_t repeat,
                                       std::uint32_t repeats, const LocalTime& clock);

/// The error, with the point's label.
InputError error_in(const GridPoint& point, const InputError& error);

}  // namespace fairwarp
