#pragma once

// Both are made from the flags themselves, so that they cannot go stale.

#include <string>

namespace fairwarp {

/// fairwarp(1), in roff.
std::string man_page();
/// A script for bash to source.
std::string bash_completion();

}  // namespace fairwarp
