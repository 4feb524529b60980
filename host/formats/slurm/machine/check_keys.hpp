#pragma once

#include <string_view>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/manual_keys.hpp"
#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Gives a notice for each key of the line that the manuals do not have in that place.
void note_unknown_keys(const ConfLine& line, KeyPlace place, KeyNotices& notices);

/// Adds to Site::unmodelled what the table of keys says is passed over of a key and its value: the
/// key, or some of the values that it lists. A value that turns the key off adds nothing.
void add_unmodelled(KeyPlace place, const SiteSetting& setting, Site& site);

/// Whether a value such as `no`, 0 or `mcs/none` leaves its key unused.
bool is_switched_off(std::string_view value);

}  // namespace fairwarp
