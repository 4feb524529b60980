#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/open_workload.hpp"

namespace fairwarp {

/// The flags that read the same files into the same workload, each as one word: `--procs=64`.
std::vector<std::string> input_flags(const WorkloadOptions& options);

}  // namespace fairwarp
