#pragma once

// One look at a live cluster, and what `offload` does with it.

#include <chrono>
#include <optional>
#include <vector>

#include "apps/cli/capture/capture.hpp"
#include "apps/cli/offload/offload.hpp"
#include "apps/cli/offload/prometheus.hpp"
#include "apps/cli/offload/steering.hpp"
#include "apps/cli/output/process_lock.hpp"

namespace fairwarp {

/// What lasts from round to round. All else is asked of the controller or read from the folder each
/// time, so neither a restart of the controller nor one of this process needs any recovery. Where
/// Slurm does not answer, a call throws SlurmCommandFailed.
class OffloadRounds {
 public:
  /// The options outlive it. Throws InputError if the formula is wrong.
  OffloadRounds(const OffloadOptions& options, std::filesystem::path folder, Notify notify);

  /// Compares, steers if asked to, and publishes the capture and the forecast. `sent` is added to
  /// even if a later step throws.
  RoundFigures run(UpdateTally& sent);
  /// Prints the updates that run() would send, and writes nothing.
  void print_updates();
  /// Gives steered jobs their own site factors again, or with `--dry-run` prints how.
  void release();

 private:
  struct RoundPlan {
    LiveQueue queue;
    std::vector<LiveJob> wanted;
    std::vector<FactorUpdate> updates;
  };

  Capture capture(Duration history = {}) const;
  Capture capture_with_history();
  OpenSite open(const std::filesystem::path& captured) const;
  SlurmClient client_for(const OpenSite& open) const;
  SteeredJobs steered_jobs_of(const OpenSite& open) const;
  std::size_t depth_for(const OpenSite& open) const;
  void take_control(const OpenSite& open);
  RoundPlan plan(const OpenSite& open, const SteeredJobs& steered);

  const OffloadOptions& options_;
  std::filesystem::path folder_;
  Execution execution_;
  SteeringPolicy policy_;
  std::optional<ProcessLock> steering_lock_;
  /// The files of the history, which is costly to ask for, and when it is next due.
  std::vector<CapturedFile> history_;
  std::chrono::steady_clock::time_point history_due_;
};

}  // namespace fairwarp
