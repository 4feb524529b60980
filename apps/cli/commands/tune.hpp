#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/cli/sweep/runner.hpp"

namespace fairwarp {

struct TuneOptions : SweepOptions {
  TuneOptions() { repeats = 10; }

  /// One of these is the goal's figure.
  std::string minimized;
  std::string maximized;
  std::vector<std::string> constraints;
  std::uint32_t trials = 140;
  /// Empty is after two thirds of the jobs.
  std::string split;
};

void run_tune(TuneOptions options);

}  // namespace fairwarp
