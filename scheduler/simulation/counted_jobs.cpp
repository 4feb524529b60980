#include "scheduler/simulation/counted_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"
#include "host/workload/trace_machine.hpp"

namespace fairwarp {
namespace {

/// Null if the job can run.
const char* obstacle_to(const Workload& workload, JobId job) {
  const JobDetails& details = workload.jobs.details_of(job);
  if (workload.jobs.nodes[job] > workload.site.nodes.size()) return "larger_than_machine";
  if (details.hold != Hold::kNone) return "held";
  const bool has_run = workload.jobs.recorded_start[job] != kNever;
  return details.cancel != kNever && !has_run ? "cancelled_while_pending" : nullptr;
}

/// Those of its whole nodes, or as many as it asks for if it shares them.
std::uint64_t cpus_held(const Workload& workload, JobId job) {
  const Site& site = workload.site;
  const Request& request = site.requests[workload.jobs.request[job]];
  const Partition& partition = site.partitions[request.partitions.front()];
  const std::uint64_t asked = std::max(request.cpus, workload.jobs.procs[job]);
  if (partition.nodes.empty() || !(request.is_exclusive || partition.is_exclusive)) return asked;
  const std::uint64_t each = site.nodes.kind_of(partition.nodes.front().first).cpus;
  return std::max(asked, each * workload.jobs.nodes[job]);
}

bool has_shared_nodes(const Site& site) {
  const auto is_shared = [&](const Request& request) {
    return !request.is_exclusive && !site.partitions[request.partitions.front()].is_exclusive;
  };
  return std::ranges::max(site.nodes.kinds, {}, &NodeKind::cpus).cpus > 1 &&
         !lower_case(site.setting("SelectType")).ends_with("linear") &&
         std::ranges::any_of(site.requests, is_shared);
}

/// The nodes that are part of the cluster.
struct PresentNodes {
  explicit PresentNodes(const Nodes& nodes) {
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
      const NodeId node{i};
      if (nodes.state[node] == NodeState::kFuture) continue;
      ++count;
      cpus += nodes.kind_of(node).cpus;
      if (!nodes.names.empty()) names.push_back(nodes.names[node]);
    }
    if (cpus == 0) throw InputError("every node of the site has State=FUTURE, so no job can run");
  }

  std::uint32_t count = 0;
  std::uint64_t cpus = 0;
  Column<NodeId, std::string> names;
};

/// Makes a node of each CPU, since a whole node for every small job would swamp the machine.
void pool_cpus(Workload& workload, std::uint64_t cpus, const Notify& notify) {
  for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
    workload.jobs.nodes[JobId{i}] =
        static_cast<std::uint32_t>(std::min(cpus_held(workload, JobId{i}), cpus + 1));
  }
  checked_cluster(cpus, 1).install(workload.site);
  notify(fmt::format(
      "this policy has one pool of {} CPUs, each counted as a node, and no memory or devices",
      cpus));
}

void fit_machine(Workload& workload, bool names_nodes, const Notify& notify) {
  Site& site = workload.site;
  PresentNodes present(site.nodes);
  const bool is_shared = has_shared_nodes(site);
  if (is_shared && !names_nodes && present.cpus <= kMaxNodes) {
    return pool_cpus(workload, present.cpus, notify);
  }
  if (is_shared || site.nodes.kinds.size() > 1 || site.partitions.size() > 1) {
    notify("this policy has one pool of equal nodes, and gives each job whole ones");
  }
  // The figures must count the machine that the policy sees, or utilization could pass 100%.
  const auto mean_cpus =
      static_cast<std::uint32_t>((present.cpus + present.count / 2) / present.count);
  Cluster{present.count, mean_cpus}.install(site);
  site.nodes.names = std::move(present.names);
}

void say_what_is_ignored(const Workload& workload, const Notify& notify) {
  const Site& site = workload.site;
  const auto depends = [](const JobDetails& job) { return !job.dependencies.empty(); };
  if (std::ranges::any_of(workload.jobs.all_details, depends)) {
    notify("this policy does not model dependencies");
  }
  if (!workload.outages.empty() || !site.reservations.empty()) {
    notify("this policy does not model node outages or advance reservations");
  }
}

}  // namespace

void keep_counted_jobs(Workload& workload, bool names_nodes, const Notify& notify) {
  fit_machine(workload, names_nodes, notify);
  say_what_is_ignored(workload, notify);
  JobTable& jobs = workload.jobs;
  std::vector<JobId> kept;
  kept.reserve(jobs.size());
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    if (const char* const reason = obstacle_to(workload, job)) {
      ++workload.skipped[reason];
      continue;
    }
    kept.push_back(job);
    if (jobs.time_limit[job] >= kUnlimitedTime) {
      jobs.time_limit[job] = std::max<Duration>(jobs.run_time[job], std::chrono::days{365});
    }
  }
  if (kept.empty()) throw InputError("no job of the workload can run under this policy");

  const auto arrival = [&](JobId job) {
    return workload.is_running_at_start(job) ? Instant::min() : jobs.eligible[job];
  };
  if (kept.size() == jobs.size() && std::ranges::is_sorted(kept, {}, arrival)) return;
  std::ranges::stable_sort(kept, {}, arrival);
  jobs.select(kept);
}

}  // namespace fairwarp
