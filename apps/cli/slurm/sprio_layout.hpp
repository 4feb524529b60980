#pragma once

#include <span>
#include <string>

#include "apps/cli/output/table.hpp"
#include "host/site/site.hpp"
#include "scheduler/slurm/priority/scoring.hpp"

namespace fairwarp {

/// One pending job in one partition under one QOS.
struct SprioRow {
  const CapturedJob* job;
  PartitionId partition;
  QosId qos;
  slurm::PriorityFactors factors;
};

/// Slurm's `sprio`, byte for byte.
struct SprioLayout {
  const Site& site;
  const slurm::Config& config;
  bool is_long = false;
  bool is_normalized = false;
  bool shows_user = false;
  bool omits_header = false;
  /// `--format`, which replaces the usual columns.
  std::string format;

  std::string rows(std::span<const SprioRow> all) const;
  std::string weights() const;

  /// For CSV and JSON: every factor, and without rounding.
  Table table(std::span<const SprioRow> all) const;
  Table weights_table() const;
};

/// The headings of the weighted terms that are further than `allowed` from the captured ones.
std::vector<std::string_view> differing_terms(const slurm::PriorityFactors& factors,
                                              const Multifactor& rules,
                                              const CapturedPriority& captured, double allowed);

/// Sorts by a list of sprio's field letters, each of which `-` reverses. Throws InputError for any
/// other.
void sort_sprio_rows(std::span<SprioRow> rows, std::string_view keys, const Site& site);

}  // namespace fairwarp
