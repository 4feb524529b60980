#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "apps/cli/inputs/missing_files.hpp"
#include "apps/cli/slurm/sprio_comparison.hpp"
#include "apps/cli/slurm/sprio_layout.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

std::vector<SprioRow> sprio_rows(slurm::Snapshot& snapshot, const JobFilter& filter) {
  const Site& site = snapshot.site();
  std::vector<SprioRow> rows;
  for (std::size_t i = 0; i < site.jobs.size(); ++i) {
    const CapturedJob& job = site.jobs[i];
    const slurm::WaitingJob* const waiting = snapshot.waiting(i);
    if (waiting == nullptr || job.submission.details->hold != Hold::kNone || !filter.passes(job)) {
      continue;
    }
    const bool may_start =
        is_eligible(waiting->gate) && !snapshot.controller().is_throttled(*waiting);
    if (!may_start && !snapshot.config().multifactor.accrue_always) continue;
    std::vector<slurm::Entry> entries = snapshot.entries(i);
    std::ranges::stable_sort(entries, std::greater{}, [&](const slurm::Entry& entry) {
      return site.partitions[entry.partition()].tier;
    });
    for (const slurm::Entry& entry : entries) {
      if (!filter.passes(site.partitions[entry.partition()])) continue;
      rows.push_back(
          {&job, entry.partition(), entry.qos, snapshot.factors(entry, snapshot.ranked_at())});
      rows.back().factors.priority = entry.priority;
    }
  }
  return rows;
}

}  // namespace

void run_sprio(const SprioOptions& options) {
  const OpenSite open = open_site(
      options.site, options.shows_weights ? SiteParts{.accounting = Need::kIfPresent} : kWholeSite);
  if (!open.config.multifactor_priority) {
    throw InputError(
        "this site has priority/basic, which has no factors; try --set "
        "PriorityType=priority/multifactor");
  }
  const bool is_text = options.site.format == TableFormat::kText;
  const SprioLayout layout{open.site,
                           open.config,
                           options.is_long,
                           options.is_normalized && !options.shows_weights,
                           !options.filter.users.empty() || options.filter.is_me,
                           options.omits_header,
                           options.format};
  if (options.shows_weights) {
    note_missing_settings(open, options.site.execution.notify);
    std::cout << (is_text ? layout.weights() : render(layout.weights_table(), options.site.format));
    return;
  }
  if (!open.site.hidden.usage.empty()) {
    options.site.execution.notify(
        fmt::format("PrivateData hid other people's usage ({}), so FAIRSHARE is the captured one",
                    open.site.hidden.usage));
  } else if (!open.site.hidden.jobs.empty()) {
    options.site.execution.notify(
        fmt::format("PrivateData hid other people's jobs ({})", open.site.hidden.jobs));
  }
  options.filter.note_unknown_names(open.site, options.site.execution.notify);

  const PassTime pass = options.compares ? pass_time_of(open, options) : PassTime{open.now};
  slurm::Snapshot snapshot = open.snapshot(options.site.execution, pass.at);
  std::vector<SprioRow> rows = sprio_rows(snapshot, options.filter.resolved(open.site));
  sort_sprio_rows(rows, options.sort, open.site);
  if (options.compares) return compare_priorities(open, rows, pass, options);
  std::cout << (is_text ? layout.rows(rows) : render(layout.table(rows), options.site.format));
}

}  // namespace fairwarp
