#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>

#include "apps/cli/capture/slurm_client.hpp"
#include "apps/cli/offload/backfill_gaps.hpp"
#include "host/jobs/captured_job.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

struct FactorUpdate {
  const CapturedJob* job;
  std::int32_t site_factor;

  /// It names only the tasks of this record, since an array's number stands for all of them.
  SlurmCommand command() const;
};

struct UpdateTally {
  std::uint64_t sent = 0;
  /// The job had ended by then.
  std::uint64_t vanished = 0;
  std::uint64_t failed = 0;

  UpdateTally& operator+=(const UpdateTally& more) {
    sent += more.sent;
    vanished += more.vanished;
    failed += more.failed;
    return *this;
  }
};

struct UpdatePace {
  std::uint32_t per_second;
  BackfillGaps gaps;
  /// No update begins after this.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

/// Sends them in order, one at a time, and calls `on_done` for each that needs no more. One that
/// fails gets a notice. A few failures in a row mean that the controller is away, and end it.
UpdateTally send_updates(std::span<const FactorUpdate> updates, const SlurmClient& client,
                         UpdatePace pace, const Notify& notify,
                         const std::function<void(const FactorUpdate&)>& on_done = {});

}  // namespace fairwarp
