#include "apps/cli/inputs/open_site.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "apps/cli/capture/capture_folder.hpp"
#include "apps/cli/inputs/input_flags.hpp"
#include "apps/cli/inputs/missing_files.hpp"
#include "apps/cli/inputs/replay_to.hpp"
#include "host/formats/site_kinds.hpp"
#include "host/site/touched_jobs.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

Instant moment_of(const Site& site, const LocalTime& clock, const SiteOptions& options) {
  if (!options.now.empty()) return read_moment("--now", options.now, clock);
  if (site.captured_at) return *site.captured_at;
  if (site.jobs.empty()) return std::chrono::floor<Duration>(std::chrono::system_clock::now());
  Instant latest{};
  for (const CapturedJob& job : site.jobs) {
    latest = std::max(latest, job.state == JobState::kRunning ? job.start : job.submission.submit);
  }
  options.execution.notify(
      fmt::format("the site does not say when it was captured; {} is taken, or give --now",
                  clock.format(latest)));
  return latest;
}

Capture capture_live_cluster(SiteParts parts, const Notify& notify) {
  try {
    return capture_cluster({.parts = parts}, notify);
  } catch (const InputError& error) {
    throw InputError(error.message() + ", or name a saved site with --site");
  }
}

OpenSite open_replayed_site(const SiteOptions& options) {
  ReplayedSite replay(options, "slurm");
  replay.run_to_moment();
  auto [site, live] = replay.listing();
  SiteFiles files{.named = replay.files().named, .allocations = replay.files().allocations};
  if (files.named.empty()) files.named = options.workload.files.front();
  return {std::move(files), std::move(site), live->controller.config(),
          replay.clock(),   replay.now(),    live};
}

}  // namespace

slurm::Snapshot OpenSite::snapshot(const Execution& execution, Instant at,
                                   const Submission* new_job) const {
  if (live) return {site, *live, execution, at};
  return {site, config, execution, at, new_job};
}

Instant read_moment(std::string_view flag, const std::string& text, const LocalTime& clock) {
  if (const std::optional<Instant> given = clock.parse(text)) return *given;
  throw InputError(fmt::format(
      "{} {}: expected epoch seconds, or a time such as 2026-03-29T14:05:00", flag, text));
}

std::string caller_at(const Site& site) {
  if (!site.captured_by.empty()) return site.captured_by;
  if (const char* const user = std::getenv("USER")) return user;
  const passwd* const entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : "";
}

bool asks_for_replay(const SiteOptions& options) {
  if (!options.at.empty() || !options.workload.files.empty()) return true;
  if (!options.site) return false;
  const SiteFiles files = find_site_files(*options.site);
  return scheduler_of(files) != "slurm" && !files.histories().empty();
}

OpenSite open_site(const SiteOptions& options, SiteParts parts) {
  if (asks_for_replay(options)) return open_replayed_site(options);
  const Notify& notify = options.execution.notify;
  if (const std::vector<std::string> unused = input_flags(options.workload); !unused.empty()) {
    throw InputError(fmt::format("{} says how to read a history; give --at or --workload too",
                                 printable(unused.front())));
  }
  // An override must find its partition or account, whether or not the command reads them.
  if (std::ranges::any_of(options.settings, slurm::is_site_override, &Setting::key)) {
    parts.machine = std::max(parts.machine, Need::kIfPresent);
    parts.accounting = std::max(parts.accounting, Need::kIfPresent);
  }
  std::optional<TemporaryCapture> live;
  if (!options.site) live.emplace(capture_live_cluster(parts, notify));
  SiteFiles files = find_site_files(live ? live->path() : *options.site);
  if (parts.queue == Need::kRequired && !files.jobs && !files.histories().empty()) {
    throw InputError(
        fmt::format("{} has a history but no queue; replay it to a moment with --at TIME, or save "
                    "the queue with: scontrol -a -d -o show job > scontrol-job.txt",
                    files.named.string()));
  }
  Site site = read_site(files, parts, notify, Precedence::kController);
  const slurm::Release release =
      slurm::release_of(slurm::version_to_follow(options.slurm_version, site, notify));
  slurm::Config config = slurm::configure(site, release, options.settings, notify);
  const LocalTime clock(site.time_zone);
  const Instant now = moment_of(site, clock, options);
  OpenSite open{std::move(files), std::move(site), std::move(config), clock, now};
  note_missing_files(open, parts, notify);
  note_unmodelled(
      open.site,
      open.files.jobs && parts.queue == Need::kRequired ? Concern::kQueue : Concern::kAnyJob,
      notify);
  return open;
}

}  // namespace fairwarp
