#pragma once

#include <string>

#include "apps/cli/tune/verdict.hpp"

namespace fairwarp {

/// A row for each trial on the earlier jobs, from today's settings on.
Table trials_table(const Tuning& tuning);

/// As text the comparison and the advice, as JSON the advice, and as CSV the trials.
std::string render_tuning(const Tuning& tuning, const Verdict& verdict, TableFormat format);

std::string tuning_report(const Tuning& tuning, const Verdict& verdict);

/// The scenario that is advised, which may be today's.
std::string best_scenario(const Tuning& tuning, const Verdict& verdict);

}  // namespace fairwarp
