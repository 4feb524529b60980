#pragma once

// Copies a cluster's settings, less those that can hold a password or a token.

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/core/notify.hpp"

namespace fairwarp {

/// slurm.conf or a file beside it, with each `Include` replaced by what it names, so that the copy
/// stands alone. Comments go, since old passwords linger in them. Throws InputError if any part
/// cannot be read, or is slurmdbd.conf.
std::string copy_conf_file(const std::filesystem::path& path, const Notify& notify);

/// The same for the output of `scontrol show config`.
std::string copy_shown_config(std::string_view config);

/// Adds `Key=value` to a line, in quotes if need be.
void append_conf_pair(std::string& line, std::string_view key, std::string_view value);

}  // namespace fairwarp
