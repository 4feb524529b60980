#include "scheduler/slurm/selection/needs.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "host/site/features.hpp"
#include "scheduler/slurm/selection/share_out.hpp"

namespace fairwarp::slurm {
namespace {

std::uint32_t saturated(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kUnlimitedCount));
}

Amount as_amount(std::uint64_t count) {
  return static_cast<Amount>(std::min<std::uint64_t>(count, std::uint64_t{1} << 40));
}

/// Far more than any node has, if the product would be.
Amount product(Amount count, Amount each) {
  return static_cast<Amount>(
      std::min(static_cast<double>(count) * static_cast<double>(each), 0x1p56));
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
      min_cpus_per_node(std::max(request->min_cpus_per_node, cpus_per_task)),
      cpu_unit(is_linear ? CpuUnit::kCpu : layout.config().cpu_unit) {
  const Config& config = layout.config();
  const Partition& limits = layout.site().partitions[partition];
  tenancy = layout.sharing().tenancy_of(asked, partition);
  is_whole = tenancy.is_whole;
  meets_sharing = layout.sharing().touches(partition);
  offers_whole_tasks = is_linear || config.release.offers_fit_tasks;
  // Under select/linear it is the tasks of an exclusive job that are counted.
  offers_fit_tasks =
      request->tasks_per_node > 0 && (is_linear || (config.release.offers_fit_tasks && !is_whole));
  takes_first_fit =
      config.cons_tres && config.release.single_node_takes_first_fit && request->max_nodes == 1;
  counts_own_tasks = config.release.tasks_must_fit;
  max_cpus_per_node = request->takes_any_size ? 1 : limits.max_cpus_per_node;
  if (!request->takes_any_size) capped_slot = layout.sharing().cpus_slot(partition);
  if (request->counts_tasks || cpus / cpus_per_task > request->min_nodes) {
    tasks = std::max(cpus / cpus_per_task, 1U);
  }

  list_gres(layout);
  count_nodes(layout, node_limit);
  apply_memory_rules(layout);
  // A record can show fewer CPUs than the tasks need, after MaxMemPerCPU has changed the request.
  if (counts_own_tasks && !is_whole && !wants_gpus && min_nodes > 1 && min_nodes == max_nodes &&
      !request->shown_tres.empty() && request->shown_cpus > 0) {
    cpus = std::min(cpus, request->shown_cpus);
  }
  find_room_on_a_node(layout);
  rounds_cpus = layout.rounds_cpus() && !fills_its_cores(layout);
  find_least_tres(layout);
  find_size(layout);
}

void Needs::count_nodes(const Layout& layout, std::uint32_t node_limit) {
  const Partition& limits = layout.site().partitions[partition];
  min_nodes = std::max({request->min_nodes, std::min(limits.min_nodes, request->max_nodes),
                        node_count(request->required_nodes), 1U});
  if (request->tasks_per_node > 0) {
    min_nodes = std::max(min_nodes, saturated(divided_up(tasks, request->tasks_per_node)));
  }
  // Every node has a task, and one of the devices that are counted for the whole job.
  std::uint32_t useful = tasks > 0 ? tasks : request->min_nodes;
  if (request->prefers_max_nodes) useful = kUnlimitedCount;
  if (sums_gres()) {
    useful = std::min(tasks > 0 ? useful : kUnlimitedCount, saturated(gres.front().per_job));
  }
  const std::uint32_t allowed = min_nodes > limits.max_nodes ? min_nodes : limits.max_nodes;
  max_nodes = std::max(min_nodes, std::min({request->max_nodes, useful, allowed}));
  // A limit that leaves the job too few CPUs is left to stop it, and so to give the Reason.
  if (node_limit < max_nodes && largest_node(layout, partition) * node_limit >= cpus) {
    max_nodes = std::max(min_nodes, node_limit);
  }
  const bool wants_most = request->is_spread || (request->prefers_max_nodes && !sums_gres());
  wanted_nodes = wants_most ? max_nodes : min_nodes;
}

void Needs::find_room_on_a_node(const Layout& layout) {
  const Config& config = layout.config();
  const std::uint32_t per_node = request->tasks_per_node;
  const std::uint32_t all_tasks = std::max(tasks, min_nodes);
  if (per_node > 0) {
    least_tasks_per_node = tasks > 0 ? std::min(per_node, tasks) : per_node;
    task_cpus_per_node = saturated(std::uint64_t{per_node} * cpus_per_task);
    min_cpus_per_node = std::max(min_cpus_per_node, std::min(task_cpus_per_node, cpus));
  } else if (max_nodes == 1 || all_tasks <= min_nodes) {
    task_cpus_per_node = max_nodes == 1 ? cpus : cpus_per_task;
  }
  task_cpus_per_node = std::max(task_cpus_per_node, min_cpus_per_node);
  least_offer = min_cpus_per_node;
  // Before 24.11 the least CPUs of a node only add tasks, as many as they hold.
  const bool is_uneven =
      per_node > 0 && tasks % per_node != 0 && min_cpus_per_node <= task_cpus_per_node;
  least_share = is_whole || (counts_own_tasks && !is_uneven) ? min_cpus_per_node : cpus_per_task;
  if (is_linear) return;

  find_threads(config);
  if (request->max_nodes == 1) least_offer = std::max(least_offer, tasks * cpus_per_task);
  if (per_node == 0) count_least_tasks();
  least_offer =
      std::max(least_offer, saturated(std::uint64_t{least_tasks_per_node} * cpus_per_task));
  counts_only_cpus = gres.empty() && cpu_unit != CpuUnit::kSocket &&
                     request->tasks_per_socket + request->sockets_per_node +
                             request->cores_per_socket + request->specialized_cores ==
                         0;
}

void Needs::find_threads(const Config& config) {
  tasks_per_core = request->tasks_per_core;
  if (tasks_per_core == 0 && config.one_task_per_core) tasks_per_core = 1;
  if (tasks_per_core == kUnlimitedCount) tasks_per_core = 0;
  // CPUs that are counted for each GPU are threads, whatever the site's rule for tasks.
  if (config.one_task_per_core && device_cpus_per_node > 0) return;
  if (tasks_per_core > 0) most_threads = Amount{tasks_per_core} * cpus_per_task;
  if (request->threads_per_core > 0)
    most_threads = std::min<Amount>(most_threads, request->threads_per_core);
}

/// For a job without `--ntasks-per-node`.
void Needs::count_least_tasks() {
  const std::uint32_t all_tasks = std::max(tasks, min_nodes);
  if (request->tasks_per_socket + tasks_per_core > 0) {
    least_tasks_per_node =
        request->tasks_per_socket > 0 ? request->tasks_per_socket : tasks_per_core;
  } else if (request->tasks_per_gpu > 0 && wants_gpus) {
    const bool is_fixed = request->min_nodes == request->max_nodes || !gpu_tasks_may_spread;
    least_tasks_per_node = is_fixed ? all_tasks / min_nodes : request->tasks_per_gpu;
  } else if (request->max_nodes == 1) {
    least_tasks_per_node = all_tasks;
  }
}

/// Whether its tasks on any node come to whole cores, and use all their threads.
bool Needs::fills_its_cores(const Layout& layout) const {
  const bool has_full_nodes = request->tasks_per_node > 0 && min_nodes == max_nodes &&
                              std::uint64_t{task_cpus_per_node} * min_nodes == cpus;
  const Amount step = has_full_nodes || max_nodes == 1 ? cpus / min_nodes : cpus_per_task;
  return counts_only_cpus && tasks_per_core == 0 && request->threads_per_core == 0 &&
         std::ranges::all_of(layout.kinds(partition), [&](Layout::KindCount each) {
           const Amount threads = layout.shape(each.kind).cpus_per_core;
           return step % threads == 0 && least_offer % threads == 0;
         });
}

/// Slurm sizes a job by its last trial placement. One on the lightest nodes, when they are idle,
/// stands in for that.
void Needs::find_size(const Layout& layout) {
  std::optional<KindId> typical;
  const auto weight = [&](KindId kind) { return layout.site().nodes.kinds[kind].weight; };
  const bool is_sized_by_node =
      is_whole || layout.rounds_cpus() || !gres.empty() || memory == Memory{Memory::Per::kNode, 0};
  for (const auto& [kind, count] : layout.kinds(partition)) {
    if (typical && (!is_sized_by_node || weight(kind) >= weight(*typical))) continue;
    // select/linear sizes a job without a look at its memory.
    if (!is_sized_by_node || suits(layout, kind) || (is_linear && is_large_enough(layout, kind)))
      typical = kind;
  }
  const Row node = typical ? layout.capacity(*typical) : layout.nothing();
  sized_tres = tres = request->shown_tres.empty()
                          ? tres_for(layout, request->min_nodes, cpus_on(request->min_nodes), node)
                          : request->shown_tres;
  sized_cpus = saturated(tres[kCpuTres]);
  has_one_size = !is_whole && !rounds_cpus && counts_only_cpus && wanted_nodes == min_nodes &&
                 cpus_on(max_nodes) == cpus && cpus / cpus_per_task >= tasks &&
                 min_cpus_per_node % cpus_per_task == 0 &&
                 (offers_whole_tasks || cpus_per_task == 1 || max_nodes == 1);
  if (!typical) return;
  if (sums_gres() && !is_linear && !is_whole && !layout.config().release.counts_only_wanted_gpus) {
    const Amount each =
        Terms(*this, node_offer(*this, layout.shape(*typical), layout.nothing(), true, Reach::kAny))
            .gres;
    const Amount wanted = gres.front().per_job;
    if (each > 0 && each < wanted) spare_gpus = divided_up(wanted, each) * each - wanted;
  }

  std::uint64_t nodes = request->min_nodes;
  std::uint64_t all_cpus = std::max<std::uint64_t>(sized_cpus, cpus_on(nodes));
  if (is_whole) {
    nodes = std::max<Amount>(min_nodes, divided_up(cpus, std::max<Amount>(node[kCpuSlot], 1)));
    all_cpus = nodes * node[kCpuSlot];
  } else if (!has_one_size) {
    const std::uint32_t count = std::min(
        std::max(idle_nodes_needed(layout, *this, *typical), wanted_nodes), layout.nodes());
    all_cpus = cpus_on_idle(layout, *this, std::vector<KindId>(count, *typical));
  }
  if (!is_whole && all_cpus == sized_cpus && gpu_memory_in(node) == 0) return;
  sized_cpus = saturated(all_cpus);
  sized_tres = tres_for(layout, nodes, all_cpus, node);
}

void Needs::find_least_tres(const Layout& layout) {
  least_tres = {{kCpuTres, max_nodes == 1 ? std::min(cpus, task_cpus_per_node)
                                          : std::uint64_t{min_nodes} * least_share}};
  if (gres.size() == 1 && !request->has_gpus_per_socket) {
    for (const auto& [name, count] : request->gres_per_node) {
      least_tres.at(layout.site().tres.untyped(name)) = count * min_nodes;
    }
  }
}

bool Needs::shows_own_memory(const Layout& layout) const {
  const std::uint64_t shown = request->shown_tres[kMemoryTres];
  if (shown == 0 || request->memory_per_gpu > 0) return false;
  const std::uint64_t nodes = request->shown_tres[kNodeTres];
  const auto explains = [&](Memory usual) {
    return shown ==
           usual.mib * (usual.per == Memory::Per::kCpu ? request->shown_tres[kCpuTres] : nodes);
  };
  const auto is_default_of = [&](PartitionId id) {
    return explains(layout.site().partitions[id].default_memory);
  };
  return !explains(layout.config().default_memory) &&
         std::ranges::none_of(request->partitions, is_default_of) &&
         std::ranges::none_of(layout.site().nodes.kinds, [&](const NodeKind& kind) {
           return shown == nodes * kind.memory ||
                  shown == nodes * (kind.memory + kind.specialized_memory);
         });
}

/// A job that asks for more than MaxMemPerCPU is given more CPUs.
void Needs::apply_memory_rules(const Layout& layout) {
  using enum Memory::Per;
  const Config& config = layout.config();
  const Partition& limits = layout.site().partitions[partition];
  memory = request->memory;
  // A controller may show the default that DefMemPerGPU takes the place of.
  const bool is_wiped = request->partitions.size() > 1 && memory == Memory{kNode, 0};
  const bool shows_default =
      !request->shown_tres.empty() &&
      (is_wiped || memory == limits.default_memory || memory == config.default_memory);
  if ((memory.per == kUnset || shows_default) &&
      std::ranges::any_of(gres, &GresNeed::memory_each)) {
    memory = {};
    if (!shows_own_memory(layout)) return;
    memory = {kNode, request->shown_tres[kMemoryTres] / request->min_nodes};
    // The controller would have refused so much for each node.
    if (std::ranges::all_of(layout.kinds(partition), [&](Layout::KindCount each) {
          return as_amount(memory.mib) > layout.capacity(each.kind)[kMemorySlot];
        })) {
      memory = {kCpu, request->shown_tres[kMemoryTres] /
                          std::max<std::uint64_t>(request->shown_tres[kCpuTres], 1)};
    }
  }
  memory = first_set({memory, limits.default_memory, config.default_memory, {kNode, 0}});
  if (memory.mib == 0) memory.per = kNode;
  if (!config.consumes_memory) {
    asked_memory = std::exchange(memory, {});
    return;
  }
  const Memory most = first_set({limits.max_memory, config.max_memory});
  if (most.mib == 0 || memory.mib == 0) return;
  if (most.per == kNode) {
    breaks_memory_limit = memory.mib > most.mib / (memory.per == kCpu ? min_cpus_per_node : 1);
    return;
  }
  const std::uint64_t times = (memory.mib - 1) / most.mib + 1;
  if (memory.per == kNode) {
    min_cpus_per_node = std::max(min_cpus_per_node, saturated(times));
    return;
  }
  memory.mib = (memory.mib - 1) / times + 1;
  for (std::uint32_t* count : {&cpus, &cpus_per_task, &min_cpus_per_node}) {
    *count = saturated(std::uint64_t{*count} * saturated(times));
  }
}

void Needs::list_gres(const Layout& layout) {
  const Config& config = layout.config();
  std::map<TresId, GresNeed> by_name;
  const auto note = [&](const TresAmounts& counts, Amount GresNeed::* field) {
    for (const auto& [name, count] : counts) {
      if (count > 0) by_name[name].*field = as_amount(count);
    }
  };
  note(request->gres_per_node, &GresNeed::per_node);
  note(request->gres_per_task, &GresNeed::per_task);
  note(request->gres_per_job, &GresNeed::per_job);
  if (by_name.empty()) return;
  counts_only_cpus = false;
  ties_cpus_to_gpus = config.release.ties_cpus_to_gpus;
  gpu_tasks_may_spread = config.release.gpu_tasks_may_spread;
  tries_count_gpus_afresh = config.release.tries_count_gpus_afresh;
  offers_only_wanted_gpus = config.release.offers_only_wanted_gpus;
  spreads_shares = config.spreads_shares;
  enforces_binding = request->binding == Binding::kEnforced ||
                     (request->binding == Binding::kUnset && config.enforces_binding);

  for (auto& [name, need] : by_name) {
    complete(layout, name, need);
    gres.push_back(std::move(need));
  }
  // Selection sums the first one over nodes.
  std::ranges::stable_partition(gres, [](const GresNeed& need) { return need.per_job > 0; });
}

/// Fills in all of a need but its counts.
void Needs::complete(const Layout& layout, TresId name, GresNeed& need) {
  const TresCatalog& catalog = layout.site().tres;
  for (const DeviceSlot& device : layout.devices()) {
    if (device.tres != name && catalog.untyped(device.tres) != name) continue;
    need.sources.push_back(device);
    need.slots.push_back(device.slot);
  }
  const std::string& family = catalog.name(catalog.untyped(name));
  need.is_gpu = family == "gres/gpu";
  need.ignores_sockets = request->binding == Binding::kDisabled;
  if (need.is_gpu && request->has_gpus_per_socket) {
    need.per_socket = need.per_node / std::max(request->sockets_per_node, 1U);
  }
  need.is_mps = family == "gres/mps";
  need.is_shared = !need.is_gpu && std::ranges::any_of(need.sources, [](const DeviceSlot& each) {
    return each.gpu != kNoGpu;
  });
  if (need.per_task > 0) {
    tasks = std::max(cpus / cpus_per_task, 1U);
    need.per_job = product(need.per_task, tasks);
  }
  need.least_on_node = std::max(
      {need.per_socket > 0 ? need.per_socket : need.per_node,
       product(need.per_task, std::clamp(request->tasks_per_node, 1U, std::max(tasks, 1U))),
       Amount{1}});
  if (need.is_gpu && !is_linear) give_gpus_their_share(layout, need);

  const bool is_bound = std::ranges::any_of(
      need.sources, [](const DeviceSlot& each) { return each.socket != kAnySocket; });
  tries_near_first |= is_bound || need.likely_cpus_each > 0;
  weighs_gpus |= need.is_gpu && !is_linear &&
                 (is_bound || is_whole || need.per_node == 0 || need.per_socket > 0);
}

/// The CPUs, tasks and memory for each GPU. A job that names its CPUs for each task gets no default
/// CPUs.
void Needs::give_gpus_their_share(const Layout& layout, GresNeed& need) {
  const Config& config = layout.config();
  const GpuDefaults& own = layout.site().partitions[partition].gpu_defaults;
  const auto first_given = [](std::initializer_list<std::uint64_t> choices) {
    const auto* const found = std::ranges::find_if(choices, std::identity{});
    return found == choices.end() ? 0 : as_amount(*found);
  };
  wants_gpus = true;
  if (config.consumes_memory) {
    need.memory_each =
        first_given({request->memory_per_gpu, own.memory, config.gpu_defaults.memory});
  }
  need.tasks_each = request->tasks_per_gpu;
  need.cpus_each = request->cpus_per_gpu;
  if (need.cpus_each == 0 && need.tasks_each == 0 && !request->names_cpus_per_task) {
    need.cpus_each = first_given({own.cpus, config.gpu_defaults.cpus});
  }
  need.fixes_cpus = need.cpus_each > 0;
  if (!need.fixes_cpus) {
    need.cpus_each = need.tasks_each * cpus_per_task;
    const bool divides = tasks > 0 && need.per_job > 0 && cpus % need.per_job == 0 &&
                         (tasks % need.per_job == 0 || need.per_job % tasks == 0);
    if (divides && ties_cpus_to_gpus) need.likely_cpus_each = cpus / need.per_job;
    return;
  }

  device_cpus_per_node += saturated(product(need.cpus_each, need.least_on_node));
  device_cpus_per_job += saturated(product(need.cpus_each, need.per_job));
  if (need.per_task > 0) {
    cpus_per_task = std::max(cpus_per_task, saturated(product(need.cpus_each, need.per_task)));
    min_cpus_per_node = std::max(min_cpus_per_node, cpus_per_task);
  }
  if (need.per_task > 0 || request->cpus_per_gpu > 0) {
    cpus = std::max(cpus, saturated(device_cpus(request->min_nodes)));
  }
}

Amount Needs::cores_for(Amount task_cpus, Amount threads) const {
  if (threads == 1) return task_cpus;
  if (!has_own_cores(threads)) return divided_up(task_cpus, threads);
  return task_cpus / cpus_per_task * divided_up(cpus_per_task, threads) +
         divided_up(task_cpus % cpus_per_task, threads);
}

Amount Needs::most_tasks_on(const NodeShape& shape) const {
  if (request->tasks_per_node > 0) return least_tasks_per_node;
  const Amount all_cpus = shape.capacity[kCpuSlot];
  if (request->tasks_per_socket > 0) {
    return request->tasks_per_socket * divided_up(all_cpus, shape.cpus_per_socket);
  }
  if (tasks_per_core > 0) return tasks_per_core * (all_cpus / shape.cpus_per_core);
  if (request->tasks_per_gpu > 0 && request->min_nodes != request->max_nodes &&
      gpu_tasks_may_spread)
    return tasks;
  const bool is_known = tasks == 1 || request->tasks_per_gpu > 0 ||
                        (tasks > 0 && request->max_nodes == 1) ||
                        (tasks == request->min_nodes && tasks == request->max_nodes);
  return is_known ? least_tasks_per_node : kUnlimitedCount;
}

Amount Needs::tasks_on(std::size_t nodes) const {
  const auto count = static_cast<Amount>(nodes);
  const bool adds_tasks = device_cpus_per_node > 0 && !ties_cpus_to_gpus;
  if (tasks == 0 && request->tasks_per_node > 0 && !adds_tasks)
    return count * request->tasks_per_node;
  if (tasks > 0 && counts_own_tasks) return std::max<Amount>(tasks, count);
  return std::max(static_cast<Amount>(cpus_on(nodes)), device_cpus(count)) / cpus_per_task;
}

Amount Needs::cpus_if_idle(const Layout& layout, std::span<const NodeRun> nodes) const {
  if (has_one_size) return cpus;
  // Under CR_CPU, a job that is not marked as exclusive counts only the threads that it uses.
  const Release& release = layout.config().release;
  const bool leaves_threads = request->threads_per_core > 0 && !request->is_exclusive &&
                              !is_linear && cpu_unit == CpuUnit::kCpu &&
                              release.exclusive_partition_is_forgotten &&
                              !release.backfill_heeds_exclusive_partition;
  Amount all = 0;
  absl::InlinedVector<KindId, 8> kinds;
  for_each_node(nodes, [&](NodeId node) {
    const Amount own = layout.capacity(node)[kCpuSlot];
    const NodeShape& shape = layout.shape(node);
    all += leaves_threads ? own / shape.cpus_per_core * threads_for_devices(shape) : own;
    if (!is_whole) kinds.push_back(layout.site().nodes.kind[node]);
  });
  return is_whole ? all : cpus_on_idle(layout, *this, kinds);
}

TresAmounts Needs::planned_tres(const Layout& layout, std::span<const NodeRun> nodes,
                                Amount tried_cpus) const {
  const std::uint32_t count = node_count(nodes);
  const std::uint64_t all_cpus = tried_cpus > 0 ? tried_cpus : cpus_if_idle(layout, nodes);
  if (count == sized_tres[kNodeTres] && all_cpus == sized_tres[kCpuTres] && !is_whole) {
    return sized_tres;
  }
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
      const std::uint64_t more = count * times - std::min(count * times, amounts[name]);
      amounts.at(name) += more;
      if (untyped != name) amounts.at(untyped) += more;
    }
  };
  add(request->gres_per_node, nodes);
  add(request->gres_per_task, tasks);
  add(request->gres_per_job, 1);
  for (const GresNeed& need : gres) {
    if (memory.per != Memory::Per::kUnset) break;
    const Amount count = std::max(need.per_job, product(need.least_on_node, as_amount(nodes)));
    amounts.at(kMemoryTres) += product(count, need.memory_each);
  }
  amounts.at(kBillingTres) = static_cast<std::uint64_t>(layout.billing(partition, amounts));
  return amounts;
}

std::uint32_t Needs::offer(const NodeShape& shape, Row used, bool in_full) const {
  return static_cast<std::uint32_t>(
      counts_only_cpus && shape.restricted_per_gpu == 0
          ? plain_offer(*this, shape, used, in_full)
          : node_offer(*this, shape, used, in_full, Reach::kAny).cpus);
}

Amount Needs::gpu_memory_in(Row row) const {
  Amount mib = 0;
  for (const GresNeed& need : gres) {
    if (memory.per != Memory::Per::kUnset) break;
    for (const std::uint32_t slot : need.slots) mib += product(row[slot], need.memory_each);
  }
  return mib;
}

Amount Needs::memory_on(Row capacity, Amount cpus_there) const {
  if (memory == Memory{Memory::Per::kNode, 0}) return capacity[kMemorySlot];
  const double mib = static_cast<double>(memory.mib) *
                     static_cast<double>(memory.per == Memory::Per::kCpu ? cpus_there : 1);
  return static_cast<Amount>(std::min(mib, 0x1p62));
}

bool Needs::suits(const Layout& layout, KindId id) const {
  return has_parts_of(layout.site().nodes.kinds[id]) &&
         offer(layout.shape(id), layout.nothing(), true) > 0;
}

bool Needs::is_large_enough(const Layout& layout, KindId id) const {
  const NodeKind& kind = layout.site().nodes.kinds[id];
  const Memory asked = first_set({memory, asked_memory});
  const Amount mib =
      product(as_amount(asked.mib), asked.per == Memory::Per::kCpu ? min_cpus_per_node : 1);
  return has_parts_of(kind) && mib <= as_amount(kind.memory + kind.specialized_memory) &&
         min_cpus_per_node <= kind.cpus + layout.shape(id).specialized_cores * kind.cpus_per_core;
}

bool Needs::has_parts_of(const NodeKind& kind) const {
  const std::uint32_t per_socket = std::max(kind.cpus_per_socket, 1U);
  return request->threads_per_core <= std::max(kind.threads_per_core, kind.cpus_per_core) &&
         request->cores_per_socket <= per_socket / std::max(kind.cpus_per_core, 1U) &&
         request->sockets_per_node <= divided_up(kind.cpus, per_socket) &&
         request->temporary_disk <= kind.temporary_disk &&
         asked_memory.mib <= kind.memory + kind.specialized_memory &&
         meets_constraint(request->features, kind.features);
}

bool Needs::wants_only_a_count(const Layout& layout) const {
  if (!is_whole || request->is_contiguous || request->is_spread || request->reservation ||
      !request->licenses.empty() || !request->required_nodes.empty() ||
      !request->excluded_nodes.empty() || wanted_nodes != request->min_nodes ||
      (takes_first_fit && request->min_nodes > 1)) {
    return false;
  }
  // If the number of nodes is open, the first try decides it.
  const Reach reach = min_nodes < max_nodes ? Reach::kNear : Reach::kAny;
  const auto appeal = [&](KindId kind) {
    const auto terms = [&](Reach within) {
      return Terms(*this, node_offer(*this, layout.shape(kind), layout.nothing(), true, within));
    };
    const Terms own = terms(reach);
    return std::tuple(own.cpus, own.gres, own.near_gpus,
                      tries_near_first ? terms(Reach::kNear).cpus : 0,
                      layout.site().nodes.kinds[kind].weight);
  };
  const std::span<const Layout::KindCount> kinds = layout.kinds(partition);
  if (is_linear && kinds.size() > 1) return false;
  return std::ranges::all_of(kinds, [&](Layout::KindCount each) {
    const auto own = appeal(each.kind);
    const Amount each_cpus = std::get<0>(own);
    return suits(layout, each.kind) && is_large_enough(layout, each.kind) &&
           own == appeal(kinds.front().kind) && each_cpus * min_nodes >= cpus &&
           each_cpus / cpus_per_task * min_nodes >= tasks &&
           (!sums_gres() || std::get<1>(own) * min_nodes >= gres.front().per_job);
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
      const Amount unasked = all[kMemorySlot] - memory_on(all, all[kCpuSlot]) - gpu_memory_in(all);
      amounts.at(kMemoryTres) -= nodes * std::max<Amount>(unasked, 0);
    }
  }
  amounts.at(kBillingTres) = static_cast<std::uint64_t>(layout.billing(partition, amounts));
  return amounts;
}

}  // namespace fairwarp::slurm
