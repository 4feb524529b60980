#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/slurm/site_files.hpp"
#include "host/workload/load_workload.hpp"

namespace fairwarp {

/// What every command that simulates takes. An empty value was not given.
struct WorkloadOptions {
  /// With none, the site's history.
  std::vector<std::filesystem::path> files;
  std::optional<std::filesystem::path> site;
  MachineRequest machine;
  /// The name of a WorkloadFormat.
  std::string format;
  /// The columns of a history that has no header.
  std::vector<std::string> fields;
  /// Each is `NAME=FIELD`.
  std::vector<std::string> columns;
  std::string timezone;
  /// Run the site's captured queue forward, and no history.
  bool queue = false;
  /// See HistoryOptions.
  bool tells_of_open_jobs = true;
};

/// With `queue` the JobTable is empty, and the jobs are those of Site::jobs.
Workload open_workload(const WorkloadOptions& options, const Notify& notify);

/// The options' files, or else the site's history, on a site that has been read.
Workload open_history(const WorkloadOptions& options, const SiteFiles& site_files, Site site,
                      const Notify& notify);

}  // namespace fairwarp
