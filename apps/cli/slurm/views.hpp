#pragma once

// The views of a Slurm site's queue.

#include <cstdint>
#include <string>
#include <vector>

#include "apps/cli/inputs/view_options.hpp"

namespace fairwarp {

inline constexpr SiteParts kWholeSite{Need::kRequired, Need::kIfPresent, Need::kRequired};
/// A site without a queue is an idle machine.
inline constexpr SiteParts kSiteForNewJob{Need::kRequired, Need::kIfPresent, Need::kIfPresent};

struct SprioOptions {
  SiteOptions site;
  JobFilter filter;
  bool is_long = false;
  bool is_normalized = false;
  bool shows_weights = false;
  bool omits_header = false;
  bool compares = false;
  /// Such as `-y,i`.
  std::string sort;
  /// Such as `%.15i %u`.
  std::string format;
};

void run_sprio(const SprioOptions& options);

void run_squeue(const SqueueOptions& options);
/// What it prints with `--csv`.
Table squeue_table(const OpenSite& open, const SqueueOptions& options);

struct SbatchOptions {
  SiteOptions site;
  /// sbatch's own.
  std::vector<std::string> arguments;
  /// Empty is the caller.
  std::string user;
  bool plans_every_job = false;
};

/// Prints why a job would be refused, and then throws std::runtime_error, since sbatch fails too.
void run_sbatch(const SbatchOptions& options);

void run_explain(const ExplainOptions& options);

struct AvailabilityOptions {
  SiteOptions site;
  /// Only its partitions.
  JobFilter filter;
  /// Where empty, a range that suits each partition.
  std::vector<std::uint32_t> nodes;
  std::vector<std::string> time_limits;
  bool plans_every_job = false;
};

void run_availability(const AvailabilityOptions& options);

}  // namespace fairwarp
