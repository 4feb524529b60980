#include "scheduler/simulation/counted_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"
#include "host/workload/trace_machine.hpp"
#include "scheduler/simulation/policies.hpp"

namespace fairwarp {
namespace {

/// Null if the job can run.
const char* obstacle_to(const Site& site, const JobDetails& details, std::uint32_t nodes,
                        Instant recorded_start) {
  if (nodes > site.nodes.size()) return "larger_than_machine";
  if (details.is_filtered_out) return "rejected";
  if (details.hold != Hold::kNone) return "held";
  return details.cancel != kNever && recorded_start == kNever ? "cancelled_while_pending" : nullptr;
}

/// The CPUs of a job's whole nodes, or as many as it asks for if it shares them.
std::uint32_t cpus_held(const Site& site, const CpuPool& pool, RequestId id,
                        const WorkloadFacts& facts) {
  const Request& request = site.requests[id];
  const PartitionId partition = request.partitions.front();
  std::uint64_t cpus = std::max(request.cpus, facts.procs);
  if (request.is_exclusive || site.partitions[partition].is_exclusive) {
    cpus = std::max(cpus, std::uint64_t{pool.cpus_per_node[partition]} * facts.nodes);
  }
  return static_cast<std::uint32_t>(std::min(cpus, pool.cpus + 1));
}

/// These policies plan by limits, so a job that has none gets a year, or its run time if longer.
Duration finite_limit(Duration limit, Duration run_time) {
  return limit < kUnlimitedTime ? limit : std::max<Duration>(run_time, std::chrono::days{365});
}

bool has_shared_nodes(const Site& site) {
  const auto is_shared = [&](const Request& request) {
    return !request.is_exclusive && !site.partitions[request.partitions.front()].is_exclusive;
  };
  return std::ranges::max(site.nodes.kinds, {}, &NodeKind::cpus).cpus > 1 &&
         !lower_case(site.setting("SelectType")).ends_with("linear") &&
         std::ranges::any_of(site.requests, is_shared);
}

/// A captured queue's drained nodes still run its jobs.
bool is_present(const Nodes& nodes, NodeId node) {
  return nodes.state[node] < NodeState::kDown;
}

/// The nodes that are part of the cluster, and not down throughout.
struct PresentNodes {
  explicit PresentNodes(const Nodes& nodes) {
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      const NodeId node{i};
      if (!is_present(nodes, node)) continue;
      ++count;
      cpus += nodes.kind_of(node).cpus;
      if (!nodes.names.empty()) names.push_back(nodes.names[node]);
    }
    if (cpus == 0)
      throw InputError("every node of the site is down or has State=FUTURE, so no job can run");
  }

  std::uint32_t count = 0;
  std::uint64_t cpus = 0;
  Column<NodeId, std::string> names;
};

struct NodeOutage {
  Instant begin;
  Instant end;
  bool is_switched_off = false;

  auto operator<=>(const NodeOutage&) const = default;
};

/// Each node's outages, joined where they overlap, and cut to the time in which jobs arrive and
/// the record has them run. So every outage ends, and no job waits for ever.
Column<NodeId, std::vector<NodeOutage>> outages_by_node(Workload& workload) {
  const JobTable& jobs = workload.jobs;
  Interval span{workload.warm_start.value_or(jobs.submit.front()), Instant{}};
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    const Instant start =
        jobs.recorded_start[job] == kNever ? jobs.eligible[job] : jobs.recorded_start[job];
    span.end = std::max(span.end, std::max(start, span.begin) + jobs.run_time[job]);
  }
  for (const Outage& outage : workload.outages) {
    if (outage.during.end != kNever) span.end = std::max(span.end, outage.during.end);
  }
  std::ranges::sort(workload.outages, {}, [](const Outage& each) { return each.during.begin; });
  Column<NodeId, std::vector<NodeOutage>> by_node(workload.site.nodes.size());
  for (const Outage& outage : workload.outages) {
    const Interval during{std::max(outage.during.begin, span.begin),
                          std::min(outage.during.end, span.end)};
    if (during.begin >= during.end) continue;
    for_each_node(outage.nodes, [&](NodeId node) {
      std::vector<NodeOutage>& own = by_node[node];
      if (own.empty() || own.back().end < during.begin) own.push_back({during.begin, during.end});
      own.back().end = std::max(own.back().end, during.end);
      own.back().is_switched_off |= outage.is_down || outage.is_switched_off;
    });
  }
  return by_node;
}

/// Moves the outages to the machine that the policy sees, in which a node may be each of its CPUs.
void fit_outages(Workload& workload, bool counts_cpus) {
  if (workload.outages.empty()) return;
  const Nodes& nodes = workload.site.nodes;
  const Column<NodeId, std::vector<NodeOutage>> by_node = outages_by_node(workload);
  std::map<NodeOutage, NodeList> together;
  for (std::uint32_t i = 0, first = 0; i < nodes.size(); ++i) {
    if (!is_present(nodes, NodeId{i})) continue;
    const std::uint32_t count = counts_cpus ? nodes.kind_of(NodeId{i}).cpus : 1;
    for (const NodeOutage& outage : by_node[NodeId{i}]) {
      NodeList& out = together[outage];
      append(out, NodeId{first});
      out.back().count += count - 1;
    }
    first += count;
  }
  workload.outages.clear();
  for (auto& [outage, out] : together) {
    workload.outages.push_back({.nodes = std::move(out),
                                .during = {outage.begin, outage.end},
                                .is_switched_off = outage.is_switched_off});
  }
}

/// Makes a node of each CPU, since a whole node for every small job would swamp the machine.
CpuPool pool_cpus(Workload& workload, std::uint64_t cpus, const Notify& notify) {
  const Site& site = workload.site;
  CpuPool pool{cpus};
  for (const Partition& partition : site.partitions) {
    pool.cpus_per_node.push_back(
        partition.nodes.empty() ? 0 : site.nodes.kind_of(partition.nodes.front().first).cpus);
  }
  JobTable& jobs = workload.jobs;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    jobs.nodes[job] = cpus_held(site, pool, jobs.request[job], jobs.facts(job));
  }
  checked_cluster(cpus, 1).install(workload.site);
  notify(fmt::format(
      "this policy has one pool of {} CPUs, each counted as a node, and no memory or devices",
      cpus));
  return pool;
}

std::optional<CpuPool> fit_machine(Workload& workload, bool names_nodes, const Notify& notify) {
  Site& site = workload.site;
  PresentNodes present(site.nodes);
  const bool is_shared = has_shared_nodes(site);
  const bool counts_cpus = is_shared && !names_nodes && present.cpus <= kMaxNodes;
  fit_outages(workload, counts_cpus);
  // They are numbered for the site's nodes.
  workload.node_lists.assign(workload.node_lists.size(), {});
  if (counts_cpus) return pool_cpus(workload, present.cpus, notify);
  if (is_shared || site.nodes.kinds.size() > 1 || site.partitions.size() > 1) {
    notify("this policy has one pool of equal nodes, and gives each job whole ones");
  }
  // The figures must count the machine that the policy sees, or utilization could pass 100%.
  const auto mean_cpus =
      static_cast<std::uint32_t>((present.cpus + present.count / 2) / present.count);
  Cluster{present.count, mean_cpus}.install(site);
  site.nodes.names = std::move(present.names);
  return std::nullopt;
}

}  // namespace

std::optional<CpuPool> keep_counted_jobs(Workload& workload, bool names_nodes,
                                         const Notify& notify) {
  std::optional<CpuPool> pool = fit_machine(workload, names_nodes, notify);
  say_what_only_slurm_models(workload, notify);
  JobTable& jobs = workload.jobs;
  std::vector<JobId> kept;
  kept.reserve(jobs.size());
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    if (const char* const reason = obstacle_to(workload.site, jobs.details_of(job), jobs.nodes[job],
                                               jobs.recorded_start[job])) {
      ++workload.skipped[reason];
      continue;
    }
    kept.push_back(job);
    jobs.time_limit[job] = finite_limit(jobs.time_limit[job], jobs.run_time[job]);
  }
  if (kept.empty()) throw InputError("no job of the workload can run under this policy");

  const auto arrival = [&](JobId job) {
    return workload.is_running_at_start(job) ? Instant::min() : jobs.eligible[job];
  };
  if (kept.size() == jobs.size() && std::ranges::is_sorted(kept, {}, arrival)) return pool;
  std::ranges::stable_sort(kept, {}, arrival);
  jobs.select(kept);
  return pool;
}

void fit_counted_job(const Site& site, const std::optional<CpuPool>& pool, Submission& job,
                     WorkloadFacts& facts) {
  // The event loop refuses a request that the site lacks.
  if (pool && index(job.request) < site.requests.size()) {
    facts.nodes = cpus_held(site, *pool, job.request, facts);
  }
  if (const char* const reason =
          obstacle_to(site, *job.details, facts.nodes, facts.recorded_start)) {
    throw InputError(
        fmt::format("job {} could never run under this policy: {}", job.number, reason));
  }
  job.time_limit = finite_limit(job.time_limit, facts.run_time);
}

}  // namespace fairwarp
