#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/text/input_error.hpp"

namespace fairwarp {

/// A program and its arguments.
using SlurmCommand = std::vector<std::string>;

/// As one would type it into bash.
std::string spelled_out(const SlurmCommand& command);

/// The message names the command, and quotes its complaint.
class SlurmCommandFailed : public InputError {
  using InputError::InputError;
};

/// Runs Slurm's client commands so that their output does not depend on the user's preferences.
/// Times carry their offset from UTC, which tells the two 02:30s of an autumn night apart.
class SlurmClient {
 public:
  /// The width of a printed time, for the commands that would cut it to a narrower column.
  static constexpr int kTimeWidth = 25;

  SlurmClient(const std::string& time_zone, std::chrono::seconds time_limit);

  /// The command's output. Throws SlurmCommandFailed.
  std::string run(const SlurmCommand& command) const;

 private:
  std::vector<std::string> environment_;
  std::chrono::seconds time_limit_;
};

}  // namespace fairwarp
