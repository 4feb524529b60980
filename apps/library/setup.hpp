#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/library/tres_list.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::library {

/// A fairwarp_config that owns its strings, with its defaults filled in.
struct SetupText {
  std::string slurm_version;
  std::string partitions;
  std::string qos;
  std::string tres;
  std::vector<std::string> settings;
};

/// An engine's rules, read by the code that reads `--set`.
struct Setup {
  /// Throws InputError for a bad name or setting.
  Setup(SetupText given, const Notify& notify);

  SetupText text;
  /// Its partitions and QOS are in the caller's order. It has no nodes, and only the root account.
  Site site;
  slurm::Config config;
  TresList tres;
};

/// Applies `partition.NAME.Key=Value` and `qos.NAME.Key=Value` to a site's partitions and QOS.
/// Throws InputError for any other line.
void apply_named_settings(std::span<const std::string> lines, const slurm::Config& config,
                          Site& site, const Notify& notify);

/// Reads `Key=Value` words with blanks between. They may name only resources of the catalog.
Limits read_limits(std::string_view text, const TresCatalog& catalog);

}  // namespace fairwarp::library
