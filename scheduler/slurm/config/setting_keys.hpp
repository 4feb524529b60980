#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// A configuration in the making.
struct Draft {
  Config config;
  TresCatalog& tres;
  std::vector<std::string> unmodelled;
};

/// A cluster-wide setting that is modelled: its name, and how to read and write its value.
struct Key {
  std::string_view name;
  void (*read)(Draft&, std::string_view);
  std::string (*write)(const Config&);
};

/// The items of SchedulerParameters are among them.
std::span<const Key> modelled_keys();

}  // namespace fairwarp::slurm
