#include "apps/cli/inputs/open_workload.hpp"

#include <fmt/format.h>

#include <utility>

#include "host/formats/site_kinds.hpp"
#include "host/formats/slurm/read_site.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

Site read_whole_site(const SiteFiles& files, SiteParts parts, const Notify& notify) {
  const bool is_queue = parts.queue != Need::kSkip;
  Site site =
      read_site(files, parts, notify, is_queue ? Precedence::kController : Precedence::kSlurmConf);
  read_other_schedulers(files, site, notify);
  if (site.hidden.usage.empty() && site.hidden.jobs.empty()) return site;
  throw InputError(fmt::format(
      "{} cannot be simulated, since other people's {} hidden, by PrivateData or by sshare without "
      "-a ({}); have an operator or root capture the site",
      files.named.string(), site.hidden.usage.empty() ? "jobs are" : "associations or usage are",
      site.hidden.usage.empty() ? site.hidden.jobs : site.hidden.usage));
}

Workload open_queue(const WorkloadOptions& options, const Notify& notify) {
  if (!options.site || !options.files.empty()) {
    throw InputError("--queue runs a site's own queue forward; give it --site DIR and no workload");
  }
  constexpr SiteParts kParts{Need::kRequired, Need::kIfPresent, Need::kRequired};
  return {.site = read_whole_site(find_site_files(*options.site), kParts, notify)};
}

HistoryOptions history_options(const WorkloadOptions& options) {
  return {.format = find_workload_format(options.format),
          .fields = options.fields,
          .columns = options.columns,
          .timezone = options.timezone,
          .tells_of_open_jobs = options.tells_of_open_jobs};
}

}  // namespace

Workload open_workload(const WorkloadOptions& options, const Notify& notify) {
  if (options.queue) return open_queue(options, notify);
  for (const std::filesystem::path& file : options.files) {
    if (std::error_code left_to_reader; is_directory(file, left_to_reader)) {
      throw InputError(
          fmt::format("{0} is a folder; name the files in it, or give --site {0}", file.string()));
    }
  }
  if (!options.site)
    return load_workload(options.files, options.machine, notify, history_options(options));

  const SiteFiles site_files = find_site_files(*options.site);
  if (options.files.empty() && site_files.histories().empty()) {
    throw InputError(
        fmt::format("{} has no history; name a workload, or save one with `fairwarp capture "
                    "--history 30 DIR`{}",
                    options.site->string(),
                    site_files.jobs ? ", or run the captured queue forward with --queue" : ""));
  }
  constexpr SiteParts kParts{.machine = Need::kIfPresent, .accounting = Need::kIfPresent};
  Site site = read_whole_site(site_files, kParts, notify);
  if (site.scheduler == "slurm" && !site.has_associations) {
    notify(
        fmt::format("{} has no accounts or QOS, so each is made with one share and no limits; save "
                    "them in a folder with slurm.conf: scontrol -o show assoc_mgr > assoc_mgr.txt",
                    site_files.named.string()));
  }
  return open_history(options, site_files, std::move(site), notify);
}

Workload open_history(const WorkloadOptions& options, const SiteFiles& site_files, Site site,
                      const Notify& notify) {
  const std::vector<std::filesystem::path> files =
      options.files.empty() ? site_files.histories() : options.files;
  HistoryOptions history = history_options(options);
  history.node_events = site_files.events;
  history.past_reservations = site_files.past_reservations;
  history.sdiag = site_files.sdiag;
  std::error_code absent;
  history.is_sites_own = files.size() == 1 && site_files.history &&
                         equivalent(files.front(), *site_files.history, absent);
  return load_workload(files, options.machine, notify, history, std::move(site));
}

}  // namespace fairwarp
