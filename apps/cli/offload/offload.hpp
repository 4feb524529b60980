#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/settings/setting.hpp"
#include "kernels/backend.hpp"

namespace fairwarp {

inline constexpr std::uint32_t kDeepestSteering = 10'000;

struct OffloadOptions {
  /// Absent is ~/.local/state/fairwarp.
  std::optional<std::filesystem::path> folder;
  std::string slurm_version;
  std::vector<Setting> settings;
  std::string order;
  Execution execution;

  bool applies = false;
  bool releases = false;
  bool is_dry_run = false;
  bool runs_once = false;
  /// Absent is the controller's bf_max_job_test.
  std::optional<std::uint32_t> depth;
  std::uint32_t updates_per_second = 20;
  std::chrono::seconds interval{60};
  /// How far back the history goes that gives likely starts. 0 is none.
  Duration history{0};
  /// For each of Slurm's commands.
  std::chrono::seconds time_limit{120};

  bool has_policy() const { return !settings.empty() || !order.empty(); }
};

/// Captures the live cluster, computes and reports, in rounds until the process is ended. A round
/// that fails is logged, and the next one starts afresh. It throws for what no later round would
/// mend, and for any failure if there is only one round.
void run_offload(const OffloadOptions& options);

}  // namespace fairwarp
