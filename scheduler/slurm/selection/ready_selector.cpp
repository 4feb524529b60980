#include "scheduler/slurm/selection/ready_selector.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

const Selection no_fit;

/// A node that lacks this room offers the job fewer than `cpus`.
Room room_for(const Layout& layout, const Needs& needs, Amount cpus, bool is_on_one_node) {
  if (needs.needs_idle_nodes()) return {.is_whole = true};
  Room room{.cpus = cpus,
            .jobs_per_core = layout.sharing().most_jobs_per_core(needs.partition),
            .is_all_memory = needs.memory == Memory{Memory::Per::kNode, 0}};
  if (!room.is_all_memory) room.memory = needs.memory_on({}, cpus);
  if (!needs.gres.empty()) {
    const GresNeed& need = needs.gres.front();
    room.devices = std::max(need.least_on_node, is_on_one_node ? need.per_job : 0);
    room.slots = need.slots;
    room.cpus = std::max(cpus, need.least_on_node * need.cpus_each);
    room.memory = std::max(room.memory, need.least_on_node * need.memory_each);
  }
  return room;
}

/// Whether a node with the room for the job's least offer is sure to offer it something.
bool is_room_exact(const Layout& layout, const Needs& needs) {
  const Request& request = *needs.request;
  const bool has_plain_devices =
      needs.gres.size() <= 1 && std::ranges::none_of(needs.gres, [](const GresNeed& need) {
        return need.per_node == 0 || need.cpus_each > 0 ||
               std::ranges::any_of(need.sources, [](const DeviceSlot& each) {
                 return each.socket != kAnySocket || each.gpu != kNoGpu;
               });
      });
  return !needs.is_whole && needs.max_cpus_per_node == kUnlimitedCount && has_plain_devices &&
         !needs.enforces_binding && !needs.rounds_cpus && !layout.has_restricted_cores() &&
         !needs.meets_sharing && needs.least_offer % needs.cpus_per_task == 0 &&
         request.tasks_per_socket + request.sockets_per_node + request.cores_per_socket == 0;
}

}  // namespace

const ReadySelector::Demand& ReadySelector::find_demand(DemandKey key) {
  const auto [place, is_new] = demands_.try_emplace(key);
  if (!is_new) return place->second;
  const Needs& needs = *key.first;

  Amount largest = 1;
  std::uint32_t least_weight = kUnlimitedCount;
  std::uint32_t most_weight = 0;
  for (const Layout::KindCount each : layout_.kinds(needs.partition)) {
    largest = std::max(largest, layout_.capacity(each.kind)[kCpuSlot]);
    least_weight = std::min(least_weight, layout_.site().nodes.kinds[each.kind].weight);
    most_weight = std::max(most_weight, layout_.site().nodes.kinds[each.kind].weight);
  }
  // The job's other nodes cannot make up for one that offers less than this.
  const Amount others = std::min<Amount>(needs.max_nodes - 1, needs.cpus) * largest;
  const Amount least = std::max<Amount>(needs.least_offer, needs.cpus - others);
  const bool prefers_no_node =
      layout_.config().cons_tres && needs.request->required_nodes.empty() && !needs.sums_gres() &&
      !needs.weighs_gpus && !needs.tries_near_first && !needs.meets_sharing;
  const bool wants_any_node = prefers_no_node && needs.wanted_nodes == 1;
  const Selector::Method method = selector_.method_for(needs);
  const bool is_sized_evenly = needs.request->tasks_per_node > 0 || needs.tasks <= needs.min_nodes;
  const bool takes_any_nodes =
      prefers_no_node && needs.wanted_nodes == needs.min_nodes &&
      needs.request->node_counts.empty() && !needs.request->is_contiguous && is_sized_evenly &&
      std::uint64_t{needs.min_cpus_per_node} * needs.min_nodes >= needs.cpus;
  const bool counts_on_leaves =
      takes_any_nodes && method == Selector::Method::kTree && !needs.waits_for_switches;
  return place->second = {
             .offering =
                 &times_.table_for(room_for(layout_, needs, needs.least_offer, false), key.second),
             .useful = &times_.table_for(room_for(layout_, needs, least, needs.max_nodes == 1),
                                         key.second),
             .nodes = std::max(needs.min_nodes,
                               static_cast<std::uint32_t>((needs.cpus + largest - 1) / largest)),
             .takes_first_fit = wants_any_node && needs.takes_first_fit && needs.max_nodes == 1 &&
                                method == Selector::Method::kFirstFit,
             .takes_one_run = wants_any_node && (least_weight == most_weight || takes_any_nodes) &&
                              !needs.request->is_contiguous && method == Selector::Method::kBestFit,
             .leaves = counts_on_leaves ? leaf_counts_for(needs) : nullptr,
             .is_room_exact = is_room_exact(layout_, needs),
             .least_weight = least_weight};
}

LeafCounts* ReadySelector::leaf_counts_for(const Needs& needs) {
  const Topology& topology = topology_of(layout_, needs);
  LeafCounts& counts = leaf_counts_.try_emplace(&topology, layout_, topology).first->second;
  return counts.decide_for(needs) ? &counts : nullptr;
}

bool ReadySelector::keep_useful(const Needs& needs, const Preemptor& preemptor, ReadyTime time,
                                NodeSet& nodes) {
  const Demand& demand = demand_of(needs, preemptor);
  return keep_ready(times_.times(*demand.useful, preemptor), time, nodes.words()) >= demand.nodes;
}

ReadyTime ReadySelector::soonest_useful(const Needs& needs, const Preemptor& preemptor,
                                        const NodeSet& candidates, ReadyTime latest) {
  const Demand& demand = demand_of(needs, preemptor);
  if (demand.nodes > 1) {
    ready_ = candidates;
    if (!keep_useful(needs, preemptor, latest, ready_)) return kNeverReady;
  }
  const ReadyTime soonest = soonest_ready(times_.times(*demand.useful, preemptor),
                                          (demand.nodes > 1 ? ready_ : candidates).words());
  return soonest <= latest ? soonest : kNeverReady;
}

ReadyTime ReadySelector::first_useful(const Needs& needs, const Preemptor& preemptor,
                                      const NodeSet& nodes) {
  const Demand& demand = demand_of(needs, preemptor);
  const std::span<const ReadyTime> times = times_.times(*demand.useful, preemptor);
  sorted_.clear();
  nodes.for_each([&](NodeId node) { sorted_.push_back(times[index(node)]); });
  if (sorted_.size() < demand.nodes) return kNeverReady;
  std::ranges::nth_element(sorted_, sorted_.begin() + demand.nodes - 1);
  return sorted_[demand.nodes - 1];
}

bool ReadySelector::choose(const Needs& needs, const NodeSet& candidates, const Released& released,
                           bool in_full, Purpose purpose) {
  const ReadyTime time =
      released.through == kNoRelease.through ? kReadyNow : ready_time(released.through.first);
  ready_ = candidates;
  if (!keep_useful(needs, released.preemptor, time, ready_)) return false;

  question_ = {machine_.changes(), &needs, released, in_full, purpose};
  Offers& offers = selector_.offers();
  offers.begin_empty(needs, in_full);
  const auto offer = [&](NodeId node) {
    if (const std::optional<Row> used = used_after_release(node)) offers.add(node, *used);
  };
  if (demand().takes_first_fit) {
    if (const std::optional<NodeId> node = first_fit()) offer(*node);
    return selector_.choose(purpose);
  }
  // Nodes that are too poor to be chosen still join runs, and so sway the choice.
  if (demand().offering != demand().useful) {
    ready_ = candidates;
    keep_ready_to_offer(time);
  }
  if (demand().leaves != nullptr) {
    if (choose_by_leaves()) {
      if (purpose == Purpose::kPlan && needs.has_one_size) {
        normalize(runs_);
        selector_.plan_on(runs_);
        return true;
      }
      for_each_node(runs_, offer);
      if (selector_.take_all(runs_)) return true;
      offers.begin_empty(needs, in_full);
    }
  } else if (const NodeRun run = demand().takes_one_run ? tightest_run() : NodeRun{};
             run.count > 0) {
    const NodeRun taken = tightest_node(run).value_or(run);
    for_each_node({&taken, 1}, offer);
    if (selector_.choose_at_once()) return true;
    offers.begin_empty(needs, in_full);
  }

  if (const Selection* const known = recent_.find(question_, ready_)) {
    for_each_node(known->nodes, offer);
    selector_.choose_again(*known);
    return !known->nodes.empty();
  }
  ready_.for_each(offer);
  const bool fits = selector_.choose(purpose);
  recent_.remember(question_, ready_, fits ? selector_.selection() : no_fit);
  return fits;
}

void ReadySelector::keep_ready_to_offer(ReadyTime time) {
  keep_ready(times_.times(*demand().offering, question_.released.preemptor), time, ready_.words());
}

/// What is in use on a ready node. Ready times do not tell apart the jobs that end in one second,
/// so one that has the node to itself may still be there, and then there is no answer.
std::optional<Row> ReadySelector::used_after_release(NodeId node) {
  const auto& [through, preemptor] = question_.released;
  Row used = machine_.used(node);
  if (through == kNoRelease.through && !preemptor.may_preempt_any()) return used;
  for (const ReadyTimes::Tenant& tenant : times_.tenants(node)) {
    if (tenant.key > through && !preemptor.may_preempt(tenant.exposure)) {
      if (tenant.row == nullptr) return std::nullopt;
      if (!preemptor.may_preempt_any()) break;
    } else if (tenant.row != nullptr) {
      used_.resize(used.size());
      std::ranges::transform(used, std::span(tenant.row, used.size()), used_.begin(), std::minus{});
      used = used_;
    }
  }
  return used;
}

std::uint32_t ReadySelector::offer_after_release(NodeId node) {
  const std::optional<Row> used = used_after_release(node);
  return used ? question_.needs->offer(layout_.shape(node), *used, question_.in_full) : 0;
}

/// The lightest and then lowest of the ready nodes that is enough by itself.
std::optional<NodeId> ReadySelector::first_fit() {
  const Needs& needs = *question_.needs;
  const std::uint32_t least_weight = demand().least_weight;
  const auto weight = [&](NodeId node) { return layout_.site().nodes.kind_of(node).weight; };
  std::optional<NodeId> best;
  ready_.for_each_until([&](NodeId node) {
    if (best && weight(node) >= weight(*best)) return false;
    if (offer_after_release(node) < std::max(needs.cpus, 1U)) return false;
    best = node;
    return weight(node) == least_weight;
  });
  return best;
}

/// Leaves in `ready_` only nodes that offer something. Where the room is all that the job needs,
/// those that were ready a second earlier are sure to.
void ReadySelector::keep_offering() {
  const ReleaseKey through = question_.released.through;
  const bool is_room_exact = demand().is_room_exact;
  if (is_room_exact && through == kNoRelease.through) return;
  doubtful_ = ready_;
  if (is_room_exact) {
    keep_ready_to_offer(ready_time(through.first) - 1);
    doubtful_ -= ready_;
  } else {
    ready_.clear();
  }
  doubtful_.for_each([&](NodeId node) {
    if (offer_after_release(node) > 0) ready_.insert(node);
  });
}

/// Moves those of `nodes` that have the least weight to `lightest_`.
void ReadySelector::part_lightest(NodeSet& nodes) {
  const Nodes& all = layout_.site().nodes;
  for (std::uint32_t i = by_weight_.empty() ? 0 : all.size(); i < all.size(); ++i) {
    const auto [place, is_new] = by_weight_.try_emplace(all.kind_of(NodeId{i}).weight);
    if (is_new) place->second = NodeSet::none(all.size());
    place->second.insert(NodeId{i});
  }
  lightest_ = nodes;
  for (auto each = by_weight_.lower_bound(demand().least_weight); each != by_weight_.end();
       ++each) {
    if (nodes.count_in(each->second) == 0) continue;
    lightest_ &= each->second;
    nodes -= each->second;
    return;
  }
}

/// Leaves the choice in `runs_`. Whole classes of weight are taken until one has the rest.
bool ReadySelector::choose_by_leaves() {
  std::uint32_t lacking = question_.needs->min_nodes;
  keep_offering();
  if (ready_.count() < lacking) return false;
  runs_.clear();
  heavier_ = ready_;
  for (part_lightest(heavier_); lightest_.count() < lacking; part_lightest(heavier_)) {
    lacking -= lightest_.count();
    lightest_.for_each([&](NodeId node) { append(runs_, node); });
  }
  // The first node that is taken gets any spare CPUs.
  normalize(runs_);
  return demand().leaves->choose(lightest_, lacking, runs_);
}

/// The run that best fit takes first, if one has enough CPUs: the first with the fewest. A run has
/// at least a CPU for each node, so long ones are left until the end, when most have lost.
NodeRun ReadySelector::tightest_run() {
  const Needs& needs = *question_.needs;
  keep_offering();
  part_lightest(heavier_ = ready_);
  lightest_.list_runs(runs_);
  if (runs_.size() == 1 && runs_.front().count >= needs.cpus) return runs_.front();

  std::pair<std::uint64_t, NodeRun> best{~std::uint64_t{0}, {}};
  const auto try_run = [&](NodeRun run) {
    std::uint64_t cpus = run.count;
    for (std::uint32_t i = run.begin_index(); i < run.end_index() && cpus <= best.first; ++i) {
      cpus += offer_after_release(NodeId{i}) - 1;
    }
    if (cpus >= needs.cpus) best = std::min(best, {cpus, run});
  };
  long_runs_.clear();
  for (const NodeRun run : runs_) {
    if (run.count > needs.cpus) {
      long_runs_.push_back(run);
      continue;
    }
    try_run(run);
    if (best.first == needs.cpus) return best.second;
  }
  std::ranges::sort(long_runs_, {}, &NodeRun::count);
  for (const NodeRun run : long_runs_) try_run(run);
  return best.second;
}

/// The node that best fit takes from a run, if one is enough: the first with the fewest CPUs.
std::optional<NodeRun> ReadySelector::tightest_node(NodeRun run) {
  const Needs& needs = *question_.needs;
  const auto& kinds = layout_.site().nodes.kind;
  std::optional<NodeRun> best;
  std::uint32_t best_cpus = kUnlimitedCount;
  std::optional<KindId> idle_kind;
  for (std::uint32_t i = run.begin_index(); i < run.end_index() && best_cpus > needs.cpus; ++i) {
    const NodeId node{i};
    // Idle nodes of one kind offer the same.
    if (machine_.idle().contains(node) && std::exchange(idle_kind, kinds[node]) == kinds[node]) {
      continue;
    }
    const std::uint32_t cpus = offer_after_release(node);
    if (cpus < needs.cpus || cpus >= best_cpus) continue;
    best = {node, 1};
    best_cpus = cpus;
  }
  return best;
}

}  // namespace fairwarp::slurm
