#pragma once

#include <string>
#include <vector>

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
  /// The length of a job's or a node's `tres`.
  std::size_t tres_count = 0;
  /// For each TRES that has a weight, in the order of scoring, its place in those arrays.
  std::vector<std::size_t> weighted_tres;
};

}  // namespace fairwarp::library
