#pragma once

// What must hold of a controller, and of whoever runs this, for its queue to be steered. Each
// refusal says what to change.

#include <cstdint>
#include <string>

#include "apps/cli/capture/slurm_client.hpp"
#include "host/site/site.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp {

/// Either way. Slurm refuses more.
inline constexpr std::int64_t kLargestSiteFactor = 2'147'483'645;

/// The sum of the weights: the highest priority without a site factor, if factors are normalised.
std::int64_t total_weight(const slurm::Config& config);

/// Throws InputError unless site factors can put any `depth` jobs in any order.
void check_weights(const Site& site, const slurm::Config& config, std::size_t depth);

/// Throws InputError unless the user who captured the site may set site factors.
void check_rights(const Site& site, const SlurmClient& client);

}  // namespace fairwarp
