#include "host/workload/history/flat_machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "host/text/input_limits.hpp"
#include "host/workload/history/recorded_nodes.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

/// Nodes count as whole if no more than one job in so many held less.
constexpr std::uint64_t kJobsPerPartialNode = 20;

std::uint64_t whole_units(std::uint64_t amount, std::uint64_t unit) {
  return (amount + unit - 1) / unit;
}

std::uint32_t cpus_taken(const Demand& demand) {
  return std::max(demand.held_cpus, demand.size.cpus);
}

/// 0 if nothing tells.
std::uint32_t nodes_taken(const Demand& demand) {
  const Request& size = demand.size;
  if (demand.held_nodes > 0) return demand.held_nodes;
  if (size.tasks_per_node > 0) {
    const auto nodes = whole_units(size.cpus / size.cpus_per_task, size.tasks_per_node);
    return std::max(size.min_nodes, static_cast<std::uint32_t>(nodes));
  }
  return size.max_nodes == size.min_nodes || size.min_nodes > 1 ? size.min_nodes : 0;
}

}  // namespace

FlatMachine::FlatMachine(const History& history, const MachineRequest& flags, Site& site,
                         const Notify& notify)
    : catalog_(site.tres), gpu_(site.tres.find("gres/gpu")) {
  size_nodes(history, flags);
  const std::uint32_t cores = cluster_.cores_per_node;
  const bool is_sized = flags.nodes || flags.procs;
  if (!is_sized && !flags.cores_per_node && install_recorded_nodes(history, site)) {
    take_recorded_nodes(site.nodes, notify);
    return;
  }
  cluster_ = flags.procs
                 ? cluster_of_procs(*flags.procs, cores, notify)
                 : checked_cluster(flags.nodes ? *flags.nodes : most_nodes_busy(history), cores);
  cluster_.install(site);
  if (gpus_per_node_ > 0) site.nodes.kinds.front().gres.at(known_value(gpu_)) = gpus_per_node_;
  if (flags.procs) return;
  notify(fmt::format("no site lists the nodes, so the machine is taken to be {} {} node{} of {} "
                     "core{}{}{}, with "
                     "every partition on all of them, and memory and features not counted; ",
                     cluster_.nodes, gives_whole_nodes_ ? "whole" : "shared",
                     cluster_.nodes == 1 ? "" : "s", cores, cores == 1 ? "" : "s",
                     gpus_per_node_ > 0 ? fmt::format(" and {} GPUs", gpus_per_node_) : "",
                     is_sized ? "" : " (the most ever busy)") +
         option("site") + " gives the real one" +
         (is_sized && flags.cores_per_node
              ? Message()
              : ", and " + option("nodes") + " and " + option("cores-per-node") + " another"));
}

void FlatMachine::take_recorded_nodes(const Nodes& nodes, const Notify& notify) {
  const auto [least, most] = std::ranges::minmax_element(nodes.kinds, {}, &NodeKind::cpus);
  // Jobs that each held as much may still have shared a larger node.
  gives_whole_nodes_ &= most->cpus == cluster_.cores_per_node && least->cpus == most->cpus;
  cluster_ = {nodes.size(), most->cpus};
  gpus_per_node_ = 0;
  for (const NodeKind& kind : nodes.kinds) {
    if (gpu_) gpus_per_node_ = std::max(gpus_per_node_, kind.gres[*gpu_]);
  }
  const std::string cores = least->cpus < most->cpus
                                ? fmt::format("{} to {}", least->cpus, most->cpus)
                                : fmt::to_string(most->cpus);
  notify(
      fmt::format("no site lists the nodes, so the machine is taken to be the {} in NodeList, {}, "
                  "with the {} cores that their jobs held, and memory and features not counted; ",
                  nodes.size(), gives_whole_nodes_ ? "whole" : "shared", cores) +
      option("site") + " gives the real one, and " + option("nodes") + " and " +
      option("cores-per-node") + " another");
}

void FlatMachine::size_nodes(const History& history, const MachineRequest& flags) {
  cluster_.cores_per_node = flags.cores_per_node.value_or(1);
  if (flags.procs) return;
  // A job that never ran, or failed as it began, may show a size that no node has.
  const auto has_lasted = [](const HistoryJob& job) {
    return job.is_planned || (job.has_run && job.times.elapsed > 0);
  };
  const bool any_has_lasted = std::ranges::any_of(history.jobs, has_lasted);
  Column<DemandId, std::uint64_t> jobs(history.demands.size(), 0);
  for (const HistoryJob& job : history.jobs) {
    jobs[job.demand] += any_has_lasted ? has_lasted(job) : job.has_run;
  }

  std::uint64_t cores = 1;
  std::uint64_t all_jobs = 0;
  std::map<std::uint64_t, std::uint64_t> jobs_by_cpus_per_node;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Demand& demand = history.demands[id_at<DemandId>(i)];
    const std::uint64_t count = jobs[id_at<DemandId>(i)];
    const std::uint32_t nodes = nodes_taken(demand);
    if (count == 0) continue;
    all_jobs += count;
    const std::uint32_t spread = nodes > 0 ? nodes : cpus_taken(demand);
    const std::uint64_t per_node = whole_units(cpus_taken(demand), spread);
    cores = std::max(cores, per_node);
    if (nodes > 0) jobs_by_cpus_per_node[per_node] += count;
    const std::uint64_t gpus = gpu_ ? count_devices(demand.size, *gpu_, spread, catalog_) : 0;
    gpus_per_node_ = std::max(gpus_per_node_, whole_units(gpus, spread));
  }
  cores = cluster_.cores_per_node = flags.cores_per_node.value_or(cores);
  std::uint64_t partial = all_jobs;
  for (const auto& [per_node, count] : jobs_by_cpus_per_node) {
    if (per_node % cores == 0) partial -= count;
  }
  gives_whole_nodes_ = cores == 1 || partial * kJobsPerPartialNode <= all_jobs;
  if (gives_whole_nodes_) gpus_per_node_ = 0;
}

FlatMachine::Footprint FlatMachine::footprint(const Demand& demand) const {
  const std::uint32_t cpus = cpus_taken(demand);
  const std::uint32_t shown = std::max(nodes_taken(demand), 1U);
  const std::uint64_t gpus =
      gpus_per_node_ > 0 ? count_devices(demand.size, known_value(gpu_), shown, catalog_) : 0;
  const std::uint64_t for_gpus = gpus > 0 ? whole_units(gpus, gpus_per_node_) : 0;
  const auto nodes = static_cast<std::uint32_t>(std::min<std::uint64_t>(for_gpus, kMaxProcs));
  const std::uint32_t all = std::max({shown, cluster_.nodes_for(cpus), nodes});
  return {all, std::max(cpus, all), gpus};
}

std::uint64_t FlatMachine::most_nodes_busy(const History& history) const {
  Column<DemandId, Footprint> footprints;
  for (const Demand& demand : history.demands) footprints.push_back(footprint(demand));

  // An event's key is twice its time, plus one for a start, so that ends sort before starts.
  std::vector<std::pair<std::uint64_t, DemandId>> events;
  std::uint64_t most = 0;
  for (const HistoryJob& job : history.jobs) {
    if (!job.has_run || job.times.start == kUnknownSeconds) continue;
    most = std::max<std::uint64_t>(most, footprints[job.demand].nodes);
    if (job.times.elapsed == 0) continue;
    const std::uint64_t start = job.times.start;
    events.emplace_back(2 * start + 1, job.demand);
    events.emplace_back(2 * (start + job.times.elapsed), job.demand);
  }
  if (most == 0) {
    throw InputError("the workload has no starts to tell the machine's size by; give " +
                     option("site") + ", or " + option("nodes") + " and " +
                     option("cores-per-node"));
  }
  std::ranges::sort(events, {}, &decltype(events)::value_type::first);
  std::uint64_t cpus = 0;
  std::uint64_t gpus = 0;
  for (const auto& [time, demand] : events) {
    const Footprint& job = footprints[demand];
    const std::uint64_t taken =
        gives_whole_nodes_ ? std::uint64_t{job.nodes} * cluster_.cores_per_node : job.cpus;
    if (time % 2 == 0) {
      cpus -= taken;
      gpus -= job.gpus;
      continue;
    }
    cpus += taken;
    gpus += job.gpus;
    most = std::max({most, whole_units(cpus, cluster_.cores_per_node),
                     whole_units(gpus, std::max<std::uint64_t>(gpus_per_node_, 1))});
  }
  return most;
}

Request FlatMachine::request_for(const Demand& demand) const {
  const auto [nodes, cpus, gpus] = footprint(demand);
  const bool is_open = demand.size.max_nodes == kUnlimitedCount && gpus == 0;
  Request request{.min_nodes = nodes,
                  .max_nodes = is_open && !gives_whole_nodes_ ? kUnlimitedCount : nodes,
                  .cpus = cpus,
                  .is_exclusive = gives_whole_nodes_ || demand.size.is_exclusive};
  if (gpus > 0 && gpus % nodes == 0) request.gres_per_node.at(known_value(gpu_)) = gpus / nodes;
  if (gpus % nodes != 0) request.gres_per_job.at(known_value(gpu_)) = gpus;
  return request;
}

}  // namespace fairwarp
