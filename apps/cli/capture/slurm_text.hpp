#pragma once

// Takes apart the output of Slurm's commands, in memory. Views point into the text given.

#include <string>
#include <string_view>
#include <vector>

namespace fairwarp {

/// Every piece, empty or not.
std::vector<std::string_view> split_at(std::string_view text, char separator);
/// The lines that are not empty.
std::vector<std::string_view> lines_of(std::string_view text);
/// With a space for each control character.
std::string on_one_line(std::string_view text);

/// A setting in the output of `scontrol show config`, or empty.
std::string_view shown_setting(std::string_view config, std::string_view key);

/// The output of `scontrol -o show job`, with the line breaks that users have put into names,
/// comments and commands turned into spaces.
std::string one_job_a_line(std::string_view jobs);

/// A topology.conf, from the output of `scontrol show topology`.
std::string topology_conf_from(std::string_view shown);

}  // namespace fairwarp
