#pragma once

#include <chrono>
#include <string>
#include <string_view>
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

/// Some commands print a line that begins so before the rows of each cluster that was named.
inline constexpr std::string_view kClusterTitle = "CLUSTER: ";

/// The cluster that SLURM_CLUSTERS names, or empty for the local one. Throws InputError if it names
/// several.
std::string chosen_cluster();

/// Runs Slurm's client commands so that their output does not depend on the user's preferences.
/// Times carry their offset from UTC, which tells the two 02:30s of an autumn night apart.
class SlurmClient {
 public:
  /// The width of a printed time, for the commands that would cut it to a narrower column.
  static constexpr int kTimeWidth = 25;

  /// Every command goes to `clusters`, or to the local cluster if that is empty.
  SlurmClient(const std::string& time_zone, std::chrono::seconds time_limit,
              std::string clusters = chosen_cluster());

  /// The command's output. Throws SlurmCommandFailed.
  std::string run(SlurmCommand command) const;

 private:
  std::vector<std::string> environment_;
  std::chrono::seconds time_limit_;
  std::string clusters_;
};

}  // namespace fairwarp
