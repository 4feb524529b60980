#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fairwarp {

/// Whether a node with these features meets a `--constraint`. As in Slurm, `&` and `|` apply from
/// left to right, with parentheses. Square brackets are read as parentheses, and a feature with a
/// count, such as `big*2`, as met. The readers give a notice of both.
bool meets_constraint(std::string_view constraint, std::span<const std::string> features);

}  // namespace fairwarp
