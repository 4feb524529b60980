#include "scheduler/slurm/views/jobs_in_the_way.hpp"

#include <algorithm>
#include <set>

#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

void keep_each_once(std::vector<JobInTheWay>& jobs, std::size_t waiting) {
  std::set<std::size_t> listed{waiting};
  std::erase_if(jobs, [&](const JobInTheWay& each) { return !listed.insert(each.job).second; });
}

bool is_under_owner(const RunningJob& job, const OwnedLimit& limit, const Site& site) {
  if (limit.qos) {
    return job.qos == limit.qos ||
           find_named(site.qos, site.partitions[job.partition].qos) == limit.qos;
  }
  AssocId above = job.submission.assoc;
  while (above != limit.assoc && above != kRootAssoc) above = site.associations.parent(above);
  return above == limit.assoc;
}

/// Whether its end makes room under a limit that a job of `assoc` has met.
bool counts_against(const RunningJob& job, const Breach& breach, AssocId assoc, const Site& site) {
  const OwnedLimit& limit = breach.limit;
  const Measure measure = measure_of(limit.kind);
  const bool is_of_tres = measure == Measure::kTresInUse || measure == Measure::kTresMinutesAhead;
  const bool counts = is_of_tres ? job.tres[limit.tres] > 0 : measure == Measure::kRunningJobs;
  if (!counts || breach.wanted > static_cast<double>(limit.value)) return false;
  if (!is_under_owner(job, limit, site)) return false;
  const AssociationTree& tree = site.associations;
  switch (group_of(limit.kind)) {
    case Group::kAccount: return tree.parent(job.submission.assoc) == tree.parent(assoc);
    case Group::kUser: return tree.name(job.submission.assoc) == tree.name(assoc);
    case Group::kAssociation: return job.submission.assoc == assoc;
    default: return true;
  }
}

bool keeps_waiting(const RunningJob& other, const Reason& reason, const Submission& job,
                   const Site& site) {
  switch (reason.cause) {
    case Cause::kLimit: return counts_against(other, reason.breach, job.assoc, site);
    case Cause::kJobArrayTaskLimit: return other.submission.number == job.number;
    case Cause::kLicenses:
      return std::ranges::any_of(site.requests[job.request].licenses,
                                 [&](const auto& wanted) { return other.tres[wanted.tres] > 0; });
    default: return false;
  }
}

bool depends_on(const CapturedJob& job, const CapturedJob& other) {
  const Submission& theirs = other.submission;
  return std::ranges::any_of(job.submission.details->dependencies, [&](const Dependency& each) {
    if (each.kind == Dependency::Kind::kSingleton) {
      return other.user == job.user && theirs.details->name == job.submission.details->name &&
             theirs.number < job.submission.number;
    }
    if (each.kind == Dependency::Kind::kAfter && other.state != JobState::kPending) return false;
    return theirs.number == each.number && (each.task == Dependency::kEveryTask ||
                                            std::ranges::binary_search(theirs.tasks, each.task));
  });
}

std::vector<JobInTheWay> jobs_depended_on(const Site& site, const CapturedJob& job) {
  std::vector<JobInTheWay> found;
  for (std::size_t i = 0; i < site.jobs.size(); ++i) {
    const CapturedJob& other = site.jobs[i];
    const bool is_over = other.state == JobState::kCompleted || other.state == JobState::kFailed;
    if (!is_over && depends_on(job, other)) {
      found.push_back({i, other.end, other.state != JobState::kPending});
    }
  }
  return found;
}

}  // namespace

std::vector<JobInTheWay> jobs_behind_the_reason(Snapshot& snapshot, const Forecast& forecast,
                                                std::size_t job, const Reason& reason) {
  const Site& site = snapshot.site();
  std::vector<JobInTheWay> found;
  if (reason.cause == Cause::kDependency) found = jobs_depended_on(site, site.jobs[job]);
  const auto note = [&](JobKey id, const RunningJob& other) {
    if (keeps_waiting(other, reason, site.jobs[job].submission, site)) {
      found.push_back({snapshot.job_of(id), other.expected_end, true});
    }
  };
  for (const auto& [id, other] : snapshot.controller().running()) note(id, other);
  for (const auto& [id, other] : forecast.started) note(id, other);

  std::ranges::stable_sort(found, {}, &JobInTheWay::end);
  keep_each_once(found, job);
  return found;
}

std::vector<JobInTheWay> jobs_in_the_way(Snapshot& snapshot, const Forecast& forecast,
                                         std::size_t job) {
  const Prospect& prospect = forecast.prospects[job];
  std::vector<JobInTheWay> found;
  const auto note = [&](JobKey id, std::span<const NodeRun> nodes, Instant end, bool is_running) {
    const auto is_wanted = [&](NodeRun run) { return overlap(run, prospect.nodes) > 0; };
    if (end <= prospect.start && std::ranges::any_of(nodes, is_wanted)) {
      found.push_back({snapshot.job_of(id), end, is_running});
    }
  };
  for (const Machine::Held& held : snapshot.controller().dispatch().machine().held()) {
    note(held.job, {&held.nodes, 1}, held.expected_end, true);
  }
  for (const auto& [id, started] : forecast.started) {
    note(id, started.allocation.nodes, started.expected_end, true);
  }
  for (const Estimate& other : forecast.estimates) {
    note(other.job, other.nodes, other.promised.end, false);
  }

  std::ranges::stable_sort(found, std::greater{}, &JobInTheWay::end);
  keep_each_once(found, job);
  return found;
}

}  // namespace fairwarp::slurm
