#include "apps/cli/inputs/job_filter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() ||
         std::ranges::any_of(names, [&](const std::string& each) { return same_word(each, name); });
}

bool has_name(const Site& site, std::string_view name, bool is_of_user) {
  const AssociationTree& tree = site.associations;
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    if (tree.is_user(AssocId{i}) == is_of_user && same_word(tree.name(AssocId{i}), name))
      return true;
  }
  return std::ranges::any_of(site.jobs, [&](const CapturedJob& job) {
    return same_word(is_of_user ? job.user : job.account, name);
  });
}

}  // namespace

JobFilter JobFilter::resolved(const Site& site) const {
  for (const std::string& id : jobs) {
    if (id.empty() || id.find_first_not_of("0123456789_+") != std::string::npos) {
      throw InputError(fmt::format("{} is not a job id such as 1234 or 1234_7", excerpt(id)));
    }
  }
  for (const std::string& name : partitions) {
    if (!find_named(site.partitions, name)) {
      throw InputError(fmt::format("there is no partition {}; try sinfo -s", excerpt(name)));
    }
  }
  JobFilter filter = *this;
  if (is_me) filter.users.push_back(caller_at(site));
  return filter;
}

void JobFilter::note_unknown_names(const Site& site, const Notify& notify) const {
  for (const std::string& id : jobs) {
    if (std::ranges::none_of(site.jobs, [&](const auto& job) { return names_job(id, job); })) {
      notify(fmt::format("there is no job {} in the queue", excerpt(id)));
    }
  }
  note_unknown_owners(site, notify);
}

void JobFilter::note_unknown_owners(const Site& site, const Notify& notify) const {
  for (const std::string& name : users) {
    if (!has_name(site, name, true)) notify("the site has no user " + excerpt(name));
  }
  for (const std::string& name : accounts) {
    if (!has_name(site, name, false)) notify("the site has no account " + excerpt(name));
  }
}

bool JobFilter::passes(const CapturedJob& job) const {
  return lists(users, job.user) && lists(accounts, job.account) &&
         (jobs.empty() ||
          std::ranges::any_of(jobs, [&](const std::string& id) { return names_job(id, job); }));
}

bool JobFilter::passes(const Partition& partition) const {
  return lists(partitions, partition.name);
}

bool JobFilter::passes(const Workload& workload, JobId job) const {
  const Site& site = workload.site;
  const AssocId assoc = workload.jobs.assoc[job];
  const auto is_named = [&](const std::string& id) { return names_job(id, workload.jobs, job); };
  return lists(users, site.associations.name(assoc)) &&
         lists(accounts, site.associations.account_of(assoc)) &&
         (jobs.empty() || std::ranges::any_of(jobs, is_named)) &&
         std::ranges::any_of(site.requests[workload.jobs.request[job]].partitions,
                             [&](PartitionId id) { return passes(site.partitions[id]); });
}

bool names_job(std::string_view id, const JobTable& jobs, JobId job) {
  return id == std::to_string(jobs.number[job]) || id == job_label(jobs, job);
}

bool names_job(std::string_view id, const CapturedJob& job) {
  const std::string array = std::to_string(job.submission.number);
  if (id == array || id == std::to_string(job.raw_number)) return true;
  if (const std::optional<Component>& component = job.submission.details->component) {
    return id == std::to_string(component->leader) || id == job_label(job.submission);
  }
  return id.starts_with(array + '_') &&
         std::ranges::any_of(job.submission.tasks, [&](std::uint32_t task) {
           return id.substr(array.size() + 1) == std::to_string(task);
         });
}

std::string job_label(const Submission& job, std::size_t first, std::size_t count) {
  if (const std::optional<Component>& component = job.details->component) {
    return fmt::format("{}+{}", component->leader, component->offset);
  }
  if (job.tasks.empty()) return std::to_string(job.number);
  std::span tasks = std::span(job.tasks).subspan(first, std::min(count, job.tasks.size() - first));
  if (tasks.size() == 1 && (count == 1 || job.tasks.size() == 1))
    return fmt::format("{}_{}", job.number, tasks.front());
  std::vector<std::string> ranges;
  while (!tasks.empty()) {
    std::size_t length = 1;
    while (length < tasks.size() && tasks[length] == tasks.front() + length) ++length;
    ranges.push_back(length == 1 ? std::to_string(tasks.front())
                                 : fmt::format("{}-{}", tasks.front(), tasks[length - 1]));
    tasks = tasks.subspan(length);
  }
  return fmt::format("{}_[{}{}]", job.number, fmt::join(ranges, ","),
                     job.details->throttle > 0 ? fmt::format("%{}", job.details->throttle) : "");
}

}  // namespace fairwarp
