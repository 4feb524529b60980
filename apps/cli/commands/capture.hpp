#pragma once

#include <filesystem>

#include "apps/cli/capture/capture.hpp"

namespace fairwarp {

struct CaptureOptions {
  std::filesystem::path folder;
  CaptureRequest request;
  bool anonymize = false;
};

void run_capture(const CaptureOptions& options, const Notify& notify);

}  // namespace fairwarp
