#include "host/site/touched_jobs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace fairwarp {
namespace {

/// As far as a request tells.
bool may_touch(const Unmodelled& setting, const Request& request, const Site& site) {
  const auto has_partition = [&](std::string Partition::* name) {
    return std::ranges::any_of(request.partitions, [&](PartitionId id) {
      return site.partitions[id].*name == setting.holder;
    });
  };
  switch (setting.reach) {
    case Reach::kPace:
    case Reach::kListedJobs: return false;
    case Reach::kDevices:
      return !request.gres_per_node.empty() || !request.gres_per_job.empty() ||
             !request.gres_per_task.empty();
    case Reach::kLicenses: return !request.licenses.empty();
    case Reach::kPartition: return has_partition(&Partition::name);
    case Reach::kQos:
      return has_partition(&Partition::qos) || std::ranges::any_of(request.qos, [&](QosId id) {
               return site.qos[id].name == setting.holder;
             });
    default: return true;
  }
}

bool concerns(const Unmodelled& setting, Concern concern, const Site& site) {
  if (setting.is_override || setting.reach == Reach::kNewJobs) return true;
  if (setting.reach == Reach::kPace || setting.reach == Reach::kListedJobs) return false;
  if (concern == Concern::kQueue) {
    return std::ranges::any_of(site.jobs,
                               [&](const CapturedJob& job) { return touches(setting, job, site); });
  }
  return concern == Concern::kAnyJob ||
         std::ranges::any_of(site.requests, [&](const Request& request) {
           return may_touch(setting, request, site);
         });
}

template <class Test>
std::vector<std::string> unmodelled_names(const Site& site, Test is_wanted) {
  std::vector<std::string> names;
  for (const Unmodelled& setting : site.unmodelled) {
    if (std::ranges::count(names, setting.name) == 0 && is_wanted(setting)) {
      names.push_back(setting.name);
    }
  }
  return names;
}

}  // namespace

bool touches(const Unmodelled& setting, const CapturedJob& job, const Site& site) {
  if (job.state == JobState::kCompleted || job.state == JobState::kFailed) return false;
  switch (setting.reach) {
    case Reach::kNewJobs: return false;
    case Reach::kArrays: return !job.submission.tasks.empty();
    case Reach::kDependencies: return !job.submission.details->dependencies.empty();
    case Reach::kListedJobs: return std::ranges::count(setting.jobs, job.raw_number) > 0;
    default: return may_touch(setting, site.requests[job.submission.request], site);
  }
}

std::vector<std::string> unmodelled_names_for(const CapturedJob& job, const Site& site) {
  return unmodelled_names(site,
                          [&](const Unmodelled& setting) { return touches(setting, job, site); });
}

void note_unmodelled(const Site& site, Concern concern, const Notify& notify) {
  const std::vector<std::string> names = unmodelled_names(
      site, [&](const Unmodelled& setting) { return concerns(setting, concern, site); });
  if (names.empty()) return;
  notify(fmt::format("{} {} not modelled; {}", fmt::join(names, ", "),
                     names.size() == 1 ? "is" : "are", kAskForDetails));
}

}  // namespace fairwarp
