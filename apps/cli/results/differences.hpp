#pragma once

// The arithmetic of a comparison: each figure of each variant, and its change from the baseline.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/cli/output/units.hpp"
#include "apps/cli/results/comparison.hpp"

namespace fairwarp {

/// A table of more has a row for each, not a column.
inline constexpr std::size_t kMostVariantsAcross = 4;

struct Criterion {
  enum class Better : std::uint8_t { kLower, kHigher, kNeither };

  /// As figure_keys.hpp has it.
  std::string_view key;
  std::string_view title;
  Unit unit;
  Better better = Better::kLower;
};

inline constexpr Criterion kMeanWait{"mean_wait_s", "Mean wait", Unit::kSeconds};
inline constexpr Criterion kP95Wait{"p95_wait_s", "95th percentile", Unit::kSeconds};
inline constexpr Criterion kSlowdown{"mean_bounded_slowdown", "Bounded slowdown", Unit::kNumber};
inline constexpr Criterion kUtilization{"utilization", "Utilization", Unit::kShare,
                                        Criterion::Better::kHigher};
inline constexpr Criterion kStuck{"stuck", "Can never run", Unit::kNumber};

inline constexpr Criterion kEnergyUsed{"energy_kwh", "Energy, kWh", Unit::kNumber};

/// The overall figure of that key, or one of the group `chosen`. It is absent if there is no such
/// key, and NaN if the run lacks the figure.
std::optional<double> figure_of(const RunResult& result, std::string_view key,
                                std::string_view chosen = {});

/// One figure of one variant, over its repeats.
struct Outcome {
  double mean = kNoFigure;
  /// Half the 95% interval of the mean. It takes two repeats.
  double margin = kNoFigure;
  /// From the baseline's mean. The baseline itself has none.
  double change = kNoFigure;
  double relative_change = kNoFigure;
  /// Whether the change's own 95% interval, by Welch's method, holds 0. Unknown without repeats.
  std::optional<bool> is_noise;
};

/// Each variant's outcome, from the values of its repeats. NaNs are left out.
std::vector<Outcome> outcomes_of(std::span<const std::vector<double>> values);

struct Compared {
  /// Empty for all jobs.
  std::string group;
  Criterion criterion;
  /// One for each variant.
  std::vector<Outcome> outcomes;
  /// The group's, in the first result that has it.
  std::uint64_t runs = 0;
};

Compared compare_overall(std::span<const Variant> variants, const Criterion& criterion);
/// Every overall figure.
std::vector<Compared> compare_overall(std::span<const Variant> variants);
/// Those of them that tell a person something of these runs.
std::vector<Compared> telling_figures(std::span<const Variant> variants);
/// Every group that any run has.
std::vector<Compared> compare_groups(std::span<const Variant> variants, const Grouping& grouping,
                                     const Criterion& criterion);

/// Whether it is absent from every variant, or a count that is always 0.
bool says_nothing(const Compared& compared);

/// If there are more groups than `most`, keeps those whose jobs gain or lose most in all.
void keep_most_changed(std::vector<Compared>& groups, std::size_t most);

/// `-12%`, `+1.5 pt` or `same`, with a `~` before a change that is within noise. It is empty if
/// there is no change.
std::string change_text(const Outcome& outcome, Unit unit);

/// `23 min ±2 min (-12%)`
std::string outcome_text(const Outcome& outcome, Unit unit);

/// What a reader must know of the intervals, or of their absence.
std::string noise_note(std::span<const Variant> variants);

}  // namespace fairwarp
