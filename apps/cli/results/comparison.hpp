#pragma once

// Several results side by side. The first variant is the baseline. With repeats, each figure is a
// mean with a 95% interval, and a change that the repeats cannot tell from none is marked as noise.

#include <span>
#include <string>
#include <vector>

#include "apps/cli/output/table.hpp"
#include "apps/cli/results/report/page.hpp"
#include "apps/cli/results/run_result.hpp"

namespace fairwarp {

struct Variant {
  std::string label;
  /// At least one.
  std::vector<RunResult> repeats;
  /// Of a sweep's point, the value that it has on each axis. The baseline may have none.
  std::vector<Setting> coordinates;
};

/// As text, the main figures and the groups that changed most. CSV and JSON have a row for every
/// figure of every group and variant.
std::string render_comparison(std::span<const Variant> variants, TableFormat format);

report::Page comparison_page(std::span<const Variant> variants);
/// That page, as a file that works offline.
std::string comparison_report(std::span<const Variant> variants);

}  // namespace fairwarp
