#include "host/formats/slurm/queue/hidden_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/values.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The files of a capture are seconds apart, and jobs end in between. More than one part in so many
/// is too much for that.
constexpr std::uint64_t kPartsOfDrift = 5;
/// On a small site a job or two can be any part of the whole.
constexpr std::uint64_t kFewJobs = 2;

struct ListedJobs {
  std::uint64_t count = 0;
  bool is_count_exact = true;
  std::uint64_t cpus = 0;
  std::uint64_t most_cpus = 0;
  bool has_one_user = true;
};

ListedJobs tally_listed_jobs(JobFileExtent extent, const Site& site) {
  ListedJobs listed{.is_count_exact = extent.lists_every_task};
  for (const CapturedJob& job : site.jobs) {
    listed.has_one_user = listed.has_one_user && job.user == site.jobs.front().user;
    if (job.state == JobState::kCompleted || job.state == JobState::kFailed) continue;
    listed.count += std::max<std::size_t>(job.submission.tasks.size(), 1);
    listed.cpus += job.allocated[kCpuTres];
    listed.most_cpus = std::max(listed.most_cpus, job.allocated[kCpuTres]);
  }
  return listed;
}

/// What shows that jobs are missing, or empty.
std::string missing_jobs_evidence(const Site& site, const ListedJobs& listed, bool allows_drift) {
  const auto exceeds = [&](std::uint64_t whole, std::uint64_t part, std::uint64_t few) {
    return whole > part + (allows_drift ? std::max(whole / kPartsOfDrift, few) : 0);
  };
  std::uint64_t allocated = 0;
  for (const NodeShare& share : site.allocated) allocated += share.cpus;
  if (exceeds(allocated, listed.cpus, listed.most_cpus)) {
    return fmt::format("{} of {} allocated CPUs belong to no listed job", allocated - listed.cpus,
                       allocated);
  }
  const std::uint64_t counted = site.counted_jobs.value_or(0);
  if (listed.is_count_exact && exceeds(counted, listed.count, kFewJobs)) {
    return fmt::format("the controller counts {} jobs but lists {}", counted, listed.count);
  }
  return {};
}

}  // namespace

bool is_private(const Site& site, std::string_view rows) {
  const auto kinds = read_list(site.setting("PrivateData"));
  const std::string_view singular = rows.substr(0, rows.size() - 1);
  return std::ranges::any_of(kinds, [&](std::string_view kind) {
    return same_word(kind, rows) || same_word(kind, singular) || same_word(kind, "all");
  });
}

bool may_hide(const Site& site, std::string_view rows) {
  return site.captured_by != "root" && is_private(site, rows);
}

void find_hidden_jobs(JobFileExtent extent, Site& site, const Notify& notify) {
  const ListedJobs listed = tally_listed_jobs(extent, site);
  if (!may_hide(site, "jobs")) {
    if (const std::string evidence = missing_jobs_evidence(site, listed, true); !evidence.empty()) {
      notify(fmt::format("jobs seem to be missing: {}; save the files at the same time", evidence));
    }
    return;
  }

  // Other people's jobs show that it was an operator or a coordinator who looked.
  const std::string_view owner = site.jobs.empty() ? std::string_view() : site.jobs.front().user;
  const bool sees_others =
      !listed.has_one_user || owner == "root" ||
      (!owner.empty() && !site.captured_by.empty() && owner != site.captured_by);
  site.hidden.jobs = missing_jobs_evidence(site, listed, sees_others && site.hidden.usage.empty());
  if (!site.hidden.jobs.empty()) return;
  if (!site.hidden.usage.empty()) {
    site.hidden.jobs = "other people's usage is hidden too";
  } else if (!sees_others && site.allocated.empty() && !site.counted_jobs) {
    site.hidden.jobs = owner.empty() ? "no job is listed" : "only one user's jobs are listed";
  }
}

}  // namespace fairwarp
