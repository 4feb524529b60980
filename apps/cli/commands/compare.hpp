#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "apps/cli/output/table.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

struct CompareOptions {
  /// The first is the baseline.
  std::vector<std::filesystem::path> runs;
  std::optional<std::filesystem::path> out;
  TableFormat format = TableFormat::kText;
  Notify notify;
};

void run_compare(const CompareOptions& options);

}  // namespace fairwarp
