#include "apps/cli/sweep/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "apps/cli/output/table.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kBaselineLabel = "baseline";
/// Enough to change which jobs meet in the queue, and too little to change the daily load.
constexpr const char* kRepeatJitter = "5m";

/// A comma in brackets is part of its value, as in `max(a,b)` and `n[1,3]`.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (letter == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  for (std::string& value : values) value = std::string(trimmed(value));
  return values;
}

GridAxis read_axis(std::string_view text) {
  const auto refuse = [&](std::string_view problem) {
    throw InputError(fmt::format("--vary {}: {}", excerpt(text), problem));
  };
  const std::size_t equals = text.find('=');
  std::string_view key = trimmed(text.substr(0, equals));
  if (key.starts_with("--")) key.remove_prefix(2);
  if (equals == std::string_view::npos || key.empty()) {
    refuse("expected KEY=A,B,C, such as bf_window=1440,2880");
  }
  GridAxis axis{std::string(key), split_values(text.substr(equals + 1))};
  std::set<std::string_view> seen;
  for (const std::string& value : axis.values) {
    if (value.empty()) refuse("a value is empty");
    if (!seen.insert(value).second) {
      refuse(fmt::format("{} comes twice; a value with commas belongs in a --scenario file",
                         excerpt(value)));
    }
  }
  return axis;
}

std::vector<GridPoint> scenario_points(const ScenarioOptions& options, const Notify& notify) {
  const std::vector<ScenarioLine> flags = flag_lines(options);
  std::vector<GridPoint> points{{"", flags}};
  bool has_own_baseline = false;
  for (const std::filesystem::path& file : options.files) {
    if (std::ranges::count(options.files, file) > 1) {
      throw InputError(fmt::format("--scenario {} comes twice", file.string()));
    }
    GridPoint point{file.stem().string(), flags};
    add_scenario_file(point.lines, file, notify);
    const bool is_baseline = point.lines.size() == flags.size() && !has_own_baseline;
    if (std::ranges::count(options.files, file.stem(), &std::filesystem::path::stem) > 1) {
      point.label = file.string();
    }
    if (point.label == kBaselineLabel && !is_baseline) point.label = "scenario baseline";
    has_own_baseline |= is_baseline;
    (is_baseline ? points.front() : points.emplace_back()) = std::move(point);
  }
  for (GridPoint& point : points) {
    if (points.size() > 1)
      point.coordinates = {{"scenario", point.label.empty() ? "none" : point.label}};
  }
  return points;
}

std::vector<GridPoint> crossed(std::span<const GridPoint> points, const GridAxis& axis) {
  std::vector<GridPoint> all;
  for (const GridPoint& point : points) {
    for (const std::string& value : axis.values) {
      all.emplace_back(placed(point, axis.key, value))
          .lines.push_back({axis.key, value, RunOption{"vary"}});
    }
  }
  return all;
}

/// With a file of its own the baseline has that name.
void put_baseline_first(std::vector<GridPoint>& points, GridPoint baseline) {
  const LocalTime clock("UTC");
  // The site's policy is not known yet, so a point that names one counts as a change.
  const auto lines_of = [&](const GridPoint& point) {
    return scenario_file_lines(make_scenario(point.lines, clock, ""));
  };
  const std::vector<std::string> unchanged = lines_of(baseline);
  const auto same = std::ranges::find(points, unchanged, lines_of);
  if (same != points.end()) {
    std::rotate(points.begin(), same, same + 1);
    return;
  }
  if (baseline.label.empty()) baseline.label = kBaselineLabel;
  baseline.coordinates.clear();
  points.insert(points.begin(), std::move(baseline));
}

}  // namespace

std::vector<GridAxis> read_axes(std::span<const std::string> varied) {
  std::vector<GridAxis> axes;
  std::set<std::string> keys;
  for (const std::string& text : varied) {
    const std::string key = lower_case(axes.emplace_back(read_axis(text)).key);
    if (!adds_up(key) && !keys.insert(key).second) {
      throw InputError(fmt::format("--vary {} comes twice; give its values in one list", key));
    }
  }
  return axes;
}

GridPoint placed(GridPoint point, const std::string& key, const std::string& value) {
  point.label += fmt::format("{}{}={}", point.label.empty() ? "" : ", ", key, value);
  point.coordinates.push_back({key, value});
  return point;
}

std::vector<GridPoint> make_grid(const ScenarioOptions& scenarios,
                                 std::span<const std::string> varied, std::uint32_t repeats,
                                 const Notify& notify) {
  const std::vector<GridAxis> axes = read_axes(varied);
  std::vector<GridPoint> points = scenario_points(scenarios, notify);
  double runs = static_cast<double>(points.size()) * repeats;
  for (const GridAxis& axis : axes) runs *= static_cast<double>(axis.values.size());
  if (runs > kMostSweepRuns) {
    throw InputError(
        fmt::format("the sweep has {:.0f} runs, and the limit is {}; try fewer values or repeats",
                    runs, kMostSweepRuns));
  }

  GridPoint baseline = points.front();
  for (const GridAxis& axis : axes) points = crossed(points, axis);
  for (const GridPoint& point : points) check_scenario(point.lines);
  put_baseline_first(points, std::move(baseline));
  if (points.front().label.empty()) {
    points.front().label = kBaselineLabel;
    points.front().coordinates.clear();
  }

  const auto has_own_jitter = [](const GridPoint& point) {
    return std::ranges::any_of(
        point.lines, [](const ScenarioLine& line) { return same_word(line.key, "jitter"); });
  };
  if (repeats > 1 && !std::ranges::all_of(points, has_own_jitter)) {
    notify(
        fmt::format("each repeat moves arrivals by up to {}; where jobs or waits are that short, "
                    "give a smaller --jitter",
                    kRepeatJitter));
  }
  return points;
}

std::vector<ScenarioLine> lines_of_run(const GridPoint& point, std::uint32_t repeat,
                                       std::uint32_t repeats, const LocalTime& clock) {
  std::vector<ScenarioLine> lines = point.lines;
  if (repeats == 1) return lines;
  const std::uint32_t seed = make_scenario(lines, clock).seed + repeat;
  // First, so that the user's own counts.
  lines.insert(lines.begin(), {"jitter", kRepeatJitter});
  lines.push_back({"seed", std::to_string(seed)});
  return lines;
}

InputError error_in(const GridPoint& point, const InputError& error) {
  return InputError(fmt::format("in the run '{}': ", printable(point.label)) + error.message(),
                    error.origin());
}

}  // namespace fairwarp
