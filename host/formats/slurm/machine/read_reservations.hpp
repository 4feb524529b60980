#pragma once

#include <filesystem>

#include "host/settings/key_notices.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Fills Site::reservations from `scontrol show reservation`, once the nodes are read.
void read_reservations(const std::filesystem::path& path, Site& site, KeyNotices& notices);

/// Takes in one of its flags, such as MAINT. One that is not modelled changes nothing.
void apply_reservation_flag(std::string_view flag, Reservation& reservation);

}  // namespace fairwarp
