#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "apps/cli/offload/live_queue.hpp"
#include "apps/cli/offload/updates.hpp"

namespace fairwarp {

/// Of one round of `offload`.
struct RoundFigures {
  Instant captured_at{};
  Agreement agreement;
  std::size_t queued_jobs = 0;
  std::size_t forecast_jobs = 0;
  /// Until the last start that is forecast.
  Duration forecast_span{0};
  std::size_t updates_needed = 0;
  UpdateTally updates;
  std::size_t steered_jobs = 0;
  double capture_seconds = 0;
  double compute_seconds = 0;
  double update_seconds = 0;
};

/// Since the process began.
struct OffloadFigures {
  std::uint64_t rounds = 0;
  std::uint64_t failed_rounds = 0;
  bool is_up = false;
  UpdateTally updates;
  /// The last that succeeded.
  std::optional<RoundFigures> round;
};

/// In Prometheus's text format, as node_exporter's textfile collector reads it.
std::string prometheus_text(const OffloadFigures& figures);

}  // namespace fairwarp
