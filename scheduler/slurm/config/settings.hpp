#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// The site's own settings over Slurm's defaults, or the built-in ones if it has none, and then
/// `overrides` in order. Those for a partition, QOS, account or user change the site.
///
/// Names are Slurm's, in any letter case. A setting that is not modelled is added to
/// Site::unmodelled, for the caller to report. A bad value is an InputError, and so is an unknown
/// key among the overrides.
Config configure(Site& site, Release release, std::span<const Setting> overrides,
                 const Notify& notify);

/// Overrides from which configure() makes `config` again.
std::vector<Setting> settings_of(const Config& config);

/// The version whose rules to follow: the one asked for, else the site's, else the newest. One
/// outside those that are modelled gets a notice, if it is the site's or is too new.
std::string version_to_follow(std::string_view asked, const Site& site, const Notify& notify);

}  // namespace fairwarp::slurm
