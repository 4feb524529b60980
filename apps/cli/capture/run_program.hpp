#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace fairwarp {

struct ProgramResult {
  enum class End { kSucceeded, kFailed, kNotStarted, kTimedOut };

  End end = End::kSucceeded;
  std::string output;
  /// Standard error, or why the program could not start.
  std::string errors;
};

/// Runs a program from PATH without a shell and with no input, and kills it after `time_limit`.
/// What it prints is only ever in memory. `environment` holds `NAME=value`.
ProgramResult run_program(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& environment,
                          std::chrono::seconds time_limit);

}  // namespace fairwarp
