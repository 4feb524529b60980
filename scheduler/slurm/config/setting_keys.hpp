#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/settings/key_table.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

inline constexpr std::string_view kSchedulerParameters = "SchedulerParameters";

/// What reading a Config needs and finds besides.
struct ConfigReading {
  TresCatalog& tres;
  /// The keys and values that would change a schedule and are not modelled.
  std::set<std::string> unmodelled;
};

/// The cluster-wide keys of slurm.conf, and the items of SchedulerParameters.
const KeyTable<Config, ConfigReading>& cluster_keys();

/// Sets one of those, and notes it if it is not modelled.
void set_cluster_key(Config& config, std::string_view key, std::string_view value,
                     ConfigReading& reading);

/// A list such as `bf_window=2880,defer`, in which a bare name means yes.
std::vector<Setting> split_parameters(std::string_view list);

}  // namespace fairwarp::slurm
