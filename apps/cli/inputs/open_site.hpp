#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/output/table.hpp"
#include "host/formats/slurm/read_site.hpp"
#include "host/text/values/local_time.hpp"
#include "kernels/backend.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {
struct ListedController;
class Snapshot;
}  // namespace fairwarp::slurm

namespace fairwarp {

/// What every command on a site takes.
struct SiteOptions {
  std::optional<std::filesystem::path> site;
  std::string now;
  /// The moment to which the history is replayed, or empty.
  std::string at;
  /// What to replay, and how to read it. Its `site` is not used.
  WorkloadOptions workload;
  /// Empty is the site's.
  std::string policy;
  std::string slurm_version;
  std::vector<Setting> settings;
  Execution execution;
  TableFormat format = TableFormat::kText;
};

/// A site with the user's overrides applied.
struct OpenSite {
  SiteFiles files;
  Site site;
  slurm::Config config;
  LocalTime clock;
  /// `--now`, else the capture's time, else that of the latest event in the queue, else the
  /// clock's.
  Instant now;
  /// Of a replay. For a capture it is null.
  std::shared_ptr<const slurm::ListedController> live;

  /// Its controller at `at`: the replay's, or one that is given the captured jobs.
  slurm::Snapshot snapshot(const Execution& execution, Instant at,
                           const Submission* new_job = nullptr) const;
};

/// Who `--me` is: whoever captured the site, else whoever runs the command.
std::string caller_at(const Site& site);

/// The time that a flag such as `--now` gives. Throws InputError.
Instant read_moment(std::string_view flag, const std::string& text, const LocalTime& clock);

/// With `--at` or `--workload`, and for another scheduler's site, which has no captured queue.
bool asks_for_replay(const SiteOptions& options);

/// With no `--site` it captures those parts of the live cluster, whose files are gone on return.
/// With `--at` or `--workload` the jobs, usage and node states are those of a replay under Slurm.
OpenSite open_site(const SiteOptions& options, SiteParts parts);

}  // namespace fairwarp
