#include "apps/cli/commands/capture.hpp"

#include <fmt/format.h>

#include <iostream>

#include "apps/cli/capture/anonymize/anonymize.hpp"
#include "apps/cli/capture/capture_folder.hpp"

namespace fairwarp {

void run_capture(const CaptureOptions& options, const Notify& notify) {
  CaptureFolder folder(options.folder);
  Capture capture = capture_cluster(options.request, notify);
  if (options.anonymize) anonymize(capture);
  folder.save(capture);
  std::cout << fmt::format("Captured {} in {}{}\n", capture.slurm, options.folder.string(),
                           options.anonymize ? ", anonymized" : "");
}

}  // namespace fairwarp
