#pragma once

// What sets the variants of a comparison apart, in few words.

#include <span>
#include <string>
#include <vector>

#include "apps/cli/results/comparison.hpp"

namespace fairwarp {

/// Names that differ, and that are short enough for a table or a chart. They are the labels if
/// those are short, or else a sweep's values without their keys, or else numbers.
struct VariantNames {
  explicit VariantNames(std::span<const Variant> variants);

  std::vector<std::string> names;
  /// If the names are values, their keys: `PriorityWeightAge, load`.
  std::string keys;
  /// If they are numbers, what each stands for.
  std::vector<Setting> legend;
};

/// How the machines differ, by the name of the first variant that has each. It is empty if none
/// does.
std::vector<Setting> machine_differences(std::span<const Variant> variants,
                                         const VariantNames& names);

/// The variants that ran fewer jobs than the baseline, which flatters their waits, or empty.
std::string fewer_jobs_note(std::span<const Variant> variants, const VariantNames& names);

}  // namespace fairwarp
