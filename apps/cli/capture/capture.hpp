#pragma once

#include <absl/time/time.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/slurm/read_site.hpp"
#include "kernels/core/notify.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

struct CaptureRequest {
  /// Slurm is not asked for a part that is skipped.
  SiteParts parts{Need::kIfPresent, Need::kIfPresent, Need::kIfPresent};
  /// How far back finished jobs, node events and reservations are fetched.
  Duration history{0};
  /// Each command is killed after this time.
  std::chrono::seconds time_limit{120};
};

struct CapturedFile {
  std::string name;
  /// The command that made it. Empty for a copy.
  std::string command;
  std::string text;
  /// Whether only CaptureRequest::history asks for it.
  bool is_of_history = false;
};

/// A cluster as its commands showed it. It is in memory, so that no name that is to be replaced
/// ever reaches a disk.
struct Capture {
  /// The output of `scontrol --version`.
  std::string slurm;
  std::string time_zone;
  std::string user;
  /// The times before and after the commands that show usage, priorities, jobs and nodes.
  absl::Time begin;
  absl::Time end;
  std::optional<Instant> last_priority_calculation;
  bool is_anonymized = false;
  std::vector<CapturedFile> files;
};

/// Asks the cluster, with read-only commands that need no privilege. Throws InputError if Slurm is
/// not there, or its controller does not give its settings or its queue. Any other file that cannot
/// be had is left out with a notice.
Capture capture_cluster(const CaptureRequest& request, const Notify& notify);

}  // namespace fairwarp
