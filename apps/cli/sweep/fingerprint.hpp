#pragma once

// Hashes that tell a sweep's own runs from others. They are the same in every process, and guard
// against mistakes, not forgery.

#include <cstdint>
#include <span>
#include <string>

#include "host/formats/tariff.hpp"
#include "host/workload/workload.hpp"

namespace fairwarp {

/// Of all that a simulation can see, and so not of where or how the files were saved.
std::string fingerprint(const Workload& workload);
std::string fingerprint(const Tariff& tariff);
std::string fingerprint(std::span<const std::string> texts);

}  // namespace fairwarp
