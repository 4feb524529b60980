#include "scheduler/simulation/scenarios/job_match.hpp"

#include <algorithm>

#include "host/jobs/withdrawn_jobs.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// In MiB. A job that asks for none has its partition's default, if that has one.
std::int64_t memory_asked_for(Memory::Per per, const Workload& workload, JobId job) {
  const Site& site = workload.site;
  const Request& request = site.requests[workload.jobs.request[job]];
  const Partition& partition = site.partitions[request.partitions.front()];
  const std::uint64_t nodes = std::max(workload.jobs.nodes[job], 1U);
  const std::uint64_t cpus = std::max<std::uint64_t>((request.cpus + nodes - 1) / nodes, 1);
  Memory memory = request.memory;
  if (request.memory_per_gpu > 0) {
    memory = {Memory::Per::kNode,
              request.memory_per_gpu * gpus_asked_for(request, site.tres) / nodes};
  }
  if (memory.per == Memory::Per::kUnset) memory = partition.default_memory;
  if (memory == Memory{Memory::Per::kNode, 0} && !partition.nodes.empty()) {
    memory.mib = site.nodes.kind_of(partition.nodes.front().first).memory;
  }
  if (memory.per != per)
    memory.mib = per == Memory::Per::kNode ? memory.mib * cpus : memory.mib / cpus;
  return static_cast<std::int64_t>(memory.mib);
}

/// Those that a constraint names, or `none`.
std::vector<std::string_view> features_in(std::string_view constraint) {
  std::vector<std::string_view> names;
  while (!constraint.empty()) {
    const std::string_view name = constraint.substr(0, constraint.find_first_of("&,|!()[] "));
    if (!name.empty()) names.push_back(name.substr(0, name.find('*')));
    constraint.remove_prefix(std::max<std::size_t>(name.size(), 1));
  }
  if (names.empty()) names.emplace_back("none");
  return names;
}

/// Negative if the job's value is less than the condition's, and 0 if it is equal.
std::int64_t compare_job(const Workload& workload, JobId job,
                         const RewriteRule::Condition& condition) {
  const JobTable& jobs = workload.jobs;
  const Site& site = workload.site;
  const AssociationTree& tree = site.associations;
  const Request& request = site.requests[jobs.request[job]];
  const auto is_named = [&](std::string_view name) {
    return std::ranges::any_of(condition.names, [&](auto& each) { return same_word(each, name); });
  };
  const auto compare_names = [&](const auto& ids, const auto& rows) {
    return std::ranges::any_of(ids, [&](auto id) { return is_named(rows[id].name); }) ? 0 : 1;
  };

  using enum RewriteRule::Field;
  switch (condition.field) {
    case kUser: return is_named(tree.name(jobs.assoc[job])) ? 0 : 1;
    case kAccount:
      for (AssocId above = jobs.assoc[job]; above != kRootAssoc;) {
        above = tree.parent(above);
        if (is_named(tree.name(above))) return 0;
      }
      return 1;
    case kPartition: return compare_names(request.partitions, site.partitions);
    case kQos: return compare_names(request.qos, site.qos);
    case kFeatures: return std::ranges::any_of(features_in(request.features), is_named) ? 0 : 1;
    case kMemory: return memory_asked_for(Memory::Per::kNode, workload, job) - condition.number;
    case kMemoryPerCpu:
      return memory_asked_for(Memory::Per::kCpu, workload, job) - condition.number;
    case kTimeLimit: return jobs.time_limit[job].count() - condition.number;
    case kRunTime: return jobs.run_time[job].count() - condition.number;
    case kNodes: return jobs.nodes[job] - condition.number;
    case kProcs: return jobs.procs[job] - condition.number;
    case kGpus:
      return static_cast<std::int64_t>(gpus_asked_for(request, site.tres)) - condition.number;
    case kJobId: return std::max<std::int64_t>(jobs.number[job], -1) - condition.number;
    case kSubmit: return epoch_seconds(jobs.submit[job]) - condition.number;
    case kWithdrawn: return (is_withdrawn(jobs, job) ? 1 : 0) - condition.number;
  }
  return 1;
}

}  // namespace

std::vector<JobId> matching_jobs(const Workload& workload,
                                 std::span<const RewriteRule::Condition> conditions) {
  std::vector<JobId> matches;
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    const auto is_met = [&](const RewriteRule::Condition& condition) {
      const std::int64_t difference = compare_job(workload, id_at<JobId>(i), condition);
      if (difference == 0) return condition.takes_equal;
      return difference < 0 ? condition.takes_less : condition.takes_greater;
    };
    if (std::ranges::all_of(conditions, is_met)) matches.push_back(id_at<JobId>(i));
  }
  return matches;
}

}  // namespace fairwarp
