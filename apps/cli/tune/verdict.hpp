#pragma once

#include <string>
#include <vector>

#include "apps/cli/tune/goal.hpp"
#include "apps/cli/tune/space.hpp"

namespace fairwarp {

struct Trial {
  GridPoint point;
  Goal::Score score;
  /// The goal's figure, and then that of each constraint.
  std::vector<double> figures;
};

/// All that `tune` has found.
struct Tuning {
  const Goal& goal;
  const SearchSpace& space;
  /// On the earlier jobs, in the order of the search.
  std::vector<Trial> trials;
  Trial today;
  GridPoint winner;
  /// Today's settings and the winner, on the later jobs.
  std::vector<Variant> tested;
  /// Where those begin, on the site's clock.
  std::string split;
  /// The lines of the site's files that would make the winner's changes.
  std::vector<std::string> site_lines;
};

/// Whether the test bears the winner out.
struct Verdict {
  explicit Verdict(const Tuning& tuning);

  bool recommends_change = false;
  /// One sentence.
  std::string advice;
  /// Today's and the winner's.
  std::vector<Outcome> goal;
  /// A line for the goal, and one for each constraint.
  std::vector<std::string> findings;
  /// The groups whose mean wait grows beyond noise, those that lose most in all first.
  std::vector<std::string> losers;
};

}  // namespace fairwarp
