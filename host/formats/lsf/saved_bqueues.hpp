#pragma once

#include <filesystem>
#include <string_view>

#include "host/formats/lsf/rules.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::lsf {

bool is_like_saved_bqueues(std::string_view start);

/// Adds the share tables of a saved `bqueues -l` or `-r`, and its queues if there are none yet.
void read_saved_bqueues(const std::filesystem::path& file, LsfRules& rules, const Notify& notify);

}  // namespace fairwarp::lsf
