#pragma once

// A backfill cycle lets go of the controller's locks every bf_yield_interval. Without bf_continue
// it gives up if any job has changed meanwhile, so updates are kept to the gaps between cycles.

#include <chrono>
#include <optional>
#include <string_view>

#include "apps/cli/capture/slurm_client.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp {

class BackfillGaps {
 public:
  using Clock = std::chrono::steady_clock;

  /// The client must outlive it.
  BackfillGaps(const Site& site, const slurm::Config& config, const SlurmClient& client,
               Notify notify);

  /// Returns true once one update can end no cycle, or false if that is not before `deadline`. If
  /// sdiag cannot tell, it gives a notice and waits no more.
  bool wait(Clock::time_point deadline);

 private:
  /// Asks sdiag, and sets `open_until_` and `next_look_`. Returns whether an update may go now.
  bool look();

  const SlurmClient& client_;
  Notify notify_;
  Clock::duration interval_;
  /// Updates stop so long before a cycle is due.
  Clock::duration margin_;
  /// A cycle that is shorter never lets go of the locks.
  Clock::duration shortest_yielding_cycle_;
  /// Stands for the length of a cycle while sdiag has measured none.
  Clock::duration guessed_cycle_;
  Clock::time_point open_until_;
  Clock::time_point next_look_;
  /// When a cycle was last seen to run.
  std::optional<Clock::time_point> seen_running_;
};

}  // namespace fairwarp
