#pragma once

#include <span>
#include <vector>

#include "host/formats/lsf/rules.hpp"
#include "host/settings/setting.hpp"
#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::lsf {

/// The site's rules with the settings applied. If it has no lsb.queues, each partition is a queue
/// in which every user has one share, as in a new LSF cluster's `normal`. There is at least one
/// queue.
LsfRules rules_in_force(const Site& site, std::span<const Setting> settings);

/// Gives a notice for each one that names a user, group or host that is not there.
void note_idle_settings(const LsfRules& rules, const Workload& workload,
                        std::span<const Setting> settings, const Notify& notify);

/// The settings in force: the parameters, what each queue sets, and the rest of `given`.
std::vector<Setting> settings_of(const LsfRules& rules, std::span<const Setting> given);

}  // namespace fairwarp::lsf
