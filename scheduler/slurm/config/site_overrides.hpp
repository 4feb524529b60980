#pragma once

#include <span>
#include <string_view>

#include "host/settings/setting.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::slurm {

/// Whether a key has the form FAMILY.NAME.KEY, as `partition.gpu.MaxTime` does.
bool is_site_override(std::string_view key);

/// Sets one key of a partition, QOS or account, or of all of a user's associations. Any but a user
/// is created if need be, with a notice. Returns false if the value is not modelled, and throws
/// InputError if it or the key is wrong.
bool override_site(Site& site, const Setting& setting, const Notify& notify);

/// The same for all those among `settings`. Applying them again changes nothing.
void override_site(Site& site, std::span<const Setting> settings, const Notify& notify);

}  // namespace fairwarp::slurm
