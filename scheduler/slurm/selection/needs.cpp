#include "scheduler/slurm/selection/needs.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "host/site/features.hpp"

namespace fairwarp::slurm {
namespace {

std::uint32_t saturated(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kUnlimitedCount));
}

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t unit) {
  return (amount + unit - 1) / unit;
}

Memory first_set(std::initializer_list<Memory> choices) {
  const auto* const found =
      std::ranges::find_if(choices, [](Memory each) { return each.per != Memory::Per::kUnset; });
  return found == choices.end() ? Memory{} : *found;
}

Amount largest_node(const Layout& layout, PartitionId partition) {
  Amount cpus = 0;
  for (const Layout::KindCount each : layout.kinds(partition)) {
    cpus = std::max(cpus, layout.capacity(each.kind)[kCpuSlot]);
  }
  return cpus;
}

}  // namespace

Needs::Needs(const Layout& layout, const Request& asked, PartitionId partition_id,
             std::uint32_t node_limit)
    : request(&asked),
      partition(partition_id),
      breaks_node_limit(request->min_nodes > node_limit),
      is_linear(!layout.config().cons_tres),
      cpus(request->cpus),
      cpus_per_task(std::max(request->cpus_per_task, 1U)),
      min_cpus_per_node(std::max(request->min_cpus_per_node, cpus_per_task)) {
  const Config& config = layout.config();
  const Partition& limits = layout.site().partitions[partition];
  is_whole = request->is_exclusive || limits.is_exclusive || !config.cons_tres;
  offers_fit_tasks = config.release.offers_fit_tasks && request->tasks_per_node > 0;
  takes_first_fit =
      config.cons_tres && config.release.single_node_takes_first_fit && request->max_nodes == 1;
  max_cpus_per_node = request->takes_any_size ? 1 : limits.max_cpus_per_node;

  const std::uint32_t tasks = std::max(cpus / cpus_per_task, 1U);
  min_nodes = std::max({request->min_nodes, std::min(limits.min_nodes, request->max_nodes),
                        node_count(request->required_nodes), 1U});
  if (request->tasks_per_node > 0) {
    min_nodes = std::max(min_nodes, saturated(divided_up(tasks, request->tasks_per_node)));
  }
  // Every node has a task.
  const std::uint32_t useful = request->prefers_max_nodes ? kUnlimitedCount : tasks;
  const std::uint32_t allowed = min_nodes > limits.max_nodes ? min_nodes : limits.max_nodes;
  max_nodes = std::max(min_nodes, std::min({request->max_nodes, useful, allowed}));
  // A limit that leaves the job too few CPUs is left to stop it, and so to give the Reason.
  if (node_limit < max_nodes && largest_node(layout, partition) * node_limit >= cpus) {
    max_nodes = std::max(min_nodes, node_limit);
  }
  wanted_nodes = request->prefers_max_nodes || request->is_spread ? max_nodes : min_nodes;

  apply_memory_rules(layout);
  if (request->tasks_per_node > 0) {
    task_cpus_per_node = saturated(std::uint64_t{request->tasks_per_node} * cpus_per_task);
    min_cpus_per_node = std::max(min_cpus_per_node, std::min(task_cpus_per_node, cpus));
  } else if (max_nodes == 1 || tasks <= min_nodes) {
    task_cpus_per_node = max_nodes == 1 ? cpus : cpus_per_task;
  }
  task_cpus_per_node = std::max(task_cpus_per_node, min_cpus_per_node);
  list_gres(layout);
  find_least_tres(layout);

  // Slurm sizes such a job by a trial placement. The partition's first kind of node that suits it
  // stands in for that.
  const std::span<const Layout::KindCount> kinds = layout.kinds(partition);
  const bool is_sized_by_node = is_whole || memory == Memory{Memory::Per::kNode, 0};
  const auto typical = std::ranges::find_if(
      kinds, [&](Layout::KindCount each) { return !is_sized_by_node || suits(layout, each.kind); });
  const std::vector<Amount> no_node(layout.row_size(), 0);
  const Row node = typical == kinds.end() ? no_node : layout.capacity(typical->kind);
  sized_tres = tres = request->shown_tres.empty()
                          ? tres_for(layout, request->min_nodes, cpus_on(request->min_nodes), node)
                          : request->shown_tres;
  sized_cpus = saturated(tres[kCpuTres]);
  if (is_whole && node[kCpuSlot] > 0) {
    const std::uint64_t nodes =
        std::max<std::uint64_t>(min_nodes, divided_up(cpus, node[kCpuSlot]));
    sized_cpus = saturated(nodes * node[kCpuSlot]);
    sized_tres = tres_for(layout, nodes, sized_cpus, node);
  }
}

void Needs::find_least_tres(const Layout& layout) {
  least_tres = {{kCpuTres, max_nodes == 1 ? std::min(cpus, task_cpus_per_node)
                                          : std::uint64_t{min_nodes} * min_cpus_per_node}};
  if (gres.size() == 1) {
    for (const auto& [name, count] : request->gres_per_node) {
      least_tres.at(layout.site().tres.untyped(name)) = count * min_nodes;
    }
  }
}

/// A job that asks for more than MaxMemPerCPU is given more CPUs.
void Needs::apply_memory_rules(const Layout& layout) {
  using enum Memory::Per;
  const Config& config = layout.config();
  const Partition& limits = layout.site().partitions[partition];
  if (!config.consumes_memory) return;
  memory = first_set({request->memory, limits.default_memory, config.default_memory, {kNode, 0}});
  if (memory.mib == 0) memory.per = kNode;
  const Memory most = first_set({limits.max_memory, config.max_memory});
  if (most.mib == 0) return;
  if (most.per == kNode) {
    breaks_memory_limit = memory.mib > most.mib / (memory.per == kCpu ? min_cpus_per_node : 1);
    return;
  }
  const std::uint64_t times = std::max<std::uint64_t>(divided_up(memory.mib, most.mib), 1);
  if (memory.per == kNode) {
    min_cpus_per_node = std::max(min_cpus_per_node, saturated(times));
    return;
  }
  memory.mib = divided_up(memory.mib, times);
  for (std::uint32_t* count : {&cpus, &cpus_per_task, &min_cpus_per_node}) {
    *count = saturated(std::uint64_t{*count} * saturated(times));
  }
}

void Needs::list_gres(const Layout& layout) {
  std::map<TresId, GresNeed> by_name;
  const auto note = [&](const TresAmounts& counts, Amount GresNeed::* field) {
    for (const auto& [name, count] : counts) {
      if (count > 0) by_name[name].*field = static_cast<Amount>(count);
    }
  };
  note(request->gres_per_node, &GresNeed::per_node);
  note(request->gres_per_task, &GresNeed::per_task);
  note(request->gres_per_job, &GresNeed::per_job);
  for (auto& [name, need] : by_name) {
    for (std::uint32_t i = 0; i < layout.devices().size(); ++i) {
      const TresId device = layout.devices()[i];
      if (device == name || layout.site().tres.untyped(device) == name) {
        need.slots.push_back(kFirstDeviceSlot + i);
      }
    }
    // `--gpus` may spread over nodes even with one task, since each then gets a CPU.
    if (need.per_job > 0 && request->max_nodes == kUnlimitedCount && cpus == cpus_per_task) {
      max_nodes = std::max(max_nodes, saturated(need.per_job));
    }
    gres.push_back(std::move(need));
  }
  // Selection sums the first one over nodes.
  std::ranges::stable_partition(gres, [](const GresNeed& need) { return need.per_job > 0; });
}

TresAmounts Needs::planned_tres(const Layout& layout, std::span<const NodeRun> nodes) const {
  const std::uint32_t count = node_count(nodes);
  std::uint64_t all_cpus = is_whole ? 0 : cpus_on(count);
  if (is_whole) {
    for_each_node(nodes, [&](NodeId node) { all_cpus += layout.capacity(node)[kCpuSlot]; });
  }
  if (count == tres[kNodeTres] && all_cpus == tres[kCpuTres]) return tres;
  return tres_for(layout, count, all_cpus, layout.capacity(nodes.front().first));
}

std::uint64_t Needs::cpus_on(std::uint64_t nodes) const {
  return std::max<std::uint64_t>(cpus, nodes * min_cpus_per_node);
}

TresAmounts Needs::tres_for(const Layout& layout, std::uint64_t nodes, std::uint64_t all_cpus,
                            Row typical_node) const {
  TresAmounts amounts = request->licenses;
  amounts.at(kCpuTres) = all_cpus;
  amounts.at(kNodeTres) = nodes;
  amounts.at(kMemoryTres) =
      memory.per == Memory::Per::kCpu ? all_cpus * memory.mib : nodes * memory_on(typical_node, 0);
  const auto add = [&](const TresAmounts& counts, std::uint64_t times) {
    for (const auto& [name, count] : counts) {
      const TresId untyped = layout.site().tres.untyped(name);
      amounts.at(name) = std::max(amounts[name], count * times);
      if (untyped != name) amounts.at(untyped) += count * times;
    }
  };
  add(request->gres_per_node, nodes);
  add(request->gres_per_task, cpus / cpus_per_task);
  add(request->gres_per_job, 1);
  amounts.at(kBillingTres) = static_cast<std::uint64_t>(layout.billing(partition, amounts));
  return amounts;
}

std::uint32_t Needs::offer(Row capacity, Row used, bool in_full) const {
  if (is_whole && used[kCpuSlot] > 0) return 0;
  Amount offered = std::min<Amount>(capacity[kCpuSlot], max_cpus_per_node) - used[kCpuSlot];
  const Amount free_memory = capacity[kMemorySlot] - used[kMemorySlot];
  if (memory.per == Memory::Per::kCpu) {
    offered = std::min(offered, free_memory / static_cast<Amount>(memory.mib));
  } else if (memory.per == Memory::Per::kNode && memory_on(capacity, 0) > free_memory) {
    return 0;
  }
  for (const GresNeed& need : gres) {
    const Amount count = need.free(capacity, used);
    if (count < std::max<Amount>(need.per_node, 1)) return 0;
    if (need.per_task > 0) {
      offered = std::min(offered, std::min(count / need.per_task, offered) * cpus_per_task);
    }
  }
  if (offered < min_cpus_per_node) return 0;
  if (is_whole ? is_linear && request->tasks_per_node > 0
               : !gres.empty() || (offers_fit_tasks && !in_full)) {
    offered = std::min<Amount>(offered, task_cpus_per_node);
  }
  // A task does not span nodes.
  if (cpus_per_task > 1) offered -= offered % cpus_per_task;
  return static_cast<std::uint32_t>(offered);
}

Amount Needs::memory_on(Row capacity, Amount cpus_there) const {
  if (memory == Memory{Memory::Per::kNode, 0}) return capacity[kMemorySlot];
  const double mib = static_cast<double>(memory.mib) *
                     static_cast<double>(memory.per == Memory::Per::kCpu ? cpus_there : 1);
  return static_cast<Amount>(std::min(mib, 0x1p62));
}

bool Needs::suits(const Layout& layout, KindId kind) const {
  const std::vector<Amount> unused(layout.row_size(), 0);
  return offer(layout.capacity(kind), unused, true) > 0 &&
         meets_constraint(request->features, layout.site().nodes.kinds[kind].features);
}

bool Needs::wants_only_a_count(const Layout& layout) const {
  if (!is_whole || request->is_contiguous || request->is_spread || request->reservation ||
      !request->licenses.empty() || !request->required_nodes.empty() ||
      !request->excluded_nodes.empty() || wanted_nodes != request->min_nodes ||
      (takes_first_fit && request->min_nodes > 1)) {
    return false;
  }
  const std::vector<Amount> unused(layout.row_size(), 0);
  const auto appeal = [&](KindId kind) {
    return std::pair(offer(layout.capacity(kind), unused, true),
                     layout.site().nodes.kinds[kind].weight);
  };
  const std::span<const Layout::KindCount> kinds = layout.kinds(partition);
  return std::ranges::all_of(kinds, [&](Layout::KindCount each) {
    const auto has_enough = [&](const GresNeed& need) {
      return need.free(layout.capacity(each.kind), unused) * min_nodes >= need.per_job;
    };
    return suits(layout, each.kind) && appeal(each.kind) == appeal(kinds.front().kind) &&
           Amount{appeal(each.kind).first} * min_nodes >= cpus &&
           std::ranges::all_of(gres, has_enough);
  });
}

TresAmounts Needs::tres_of(const Layout& layout, const Allocation& allocation) const {
  TresAmounts amounts = request->licenses;
  for (Row rest = allocation.rows; !rest.empty(); rest = rest.subspan(layout.row_size())) {
    layout.add_row(rest.first(layout.row_size()), 1, amounts);
  }
  if (allocation.rows.empty()) {
    // It is given all the CPUs and GRES of its nodes, but only the memory that it asked for.
    std::map<KindId, std::uint64_t> counts;
    if (layout.site().nodes.kinds.size() == 1) {
      counts[KindId{0}] = node_count(allocation.nodes);
    } else {
      for_each_node(allocation.nodes,
                    [&](NodeId node) { ++counts[layout.site().nodes.kind[node]]; });
    }
    for (const auto& [kind, nodes] : counts) {
      const Row all = layout.capacity(kind);
      layout.add_row(all, nodes, amounts);
      const Amount unasked = all[kMemorySlot] - memory_on(all, all[kCpuSlot]);
      amounts.at(kMemoryTres) -= nodes * std::max<Amount>(unasked, 0);
    }
  }
  amounts.at(kBillingTres) = static_cast<std::uint64_t>(layout.billing(partition, amounts));
  return amounts;
}

}  // namespace fairwarp::slurm
