#include "scheduler/slurm/selection/ready_selector.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "kernels/cpu/run_block.hpp"

namespace fairwarp::slurm {
namespace {

/// Needs::offer() is below `cpus` on a node without it.
Room room_for(const Needs& needs, Amount cpus, bool is_on_one_node) {
  if (needs.is_whole) return {.is_whole = true};
  Room room{.cpus = cpus, .is_all_memory = needs.memory == Memory{Memory::Per::kNode, 0}};
  if (!room.is_all_memory) room.memory = needs.memory_on({}, cpus);
  if (!needs.gres.empty()) {
    const GresNeed& need = needs.gres.front();
    const Amount tasks = (cpus + needs.cpus_per_task - 1) / needs.cpus_per_task;
    room.devices = std::max(
        {need.per_node, need.per_task * tasks, is_on_one_node ? need.per_job : 0, Amount{1}});
    room.slots = need.slots;
  }
  return room;
}

}  // namespace

const ReadySelector::Demand& ReadySelector::find_demand(const Needs& needs) {
  const auto [place, is_new] = demands_.try_emplace(&needs);
  if (!is_new) return place->second;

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
  const Amount least = std::max<Amount>(needs.min_cpus_per_node, needs.cpus - others);
  const bool wants_any_node = layout_.config().cons_tres && needs.wanted_nodes == 1 &&
                              needs.request->required_nodes.empty();
  const bool counts_only_cpus = needs.gres.empty() || needs.gres.front().per_job == 0;
  return place->second = {
             .offering = &times_.table_for(room_for(needs, needs.min_cpus_per_node, false)),
             .useful = &times_.table_for(room_for(needs, least, needs.max_nodes == 1)),
             .nodes = std::max(needs.min_nodes,
                               static_cast<std::uint32_t>((needs.cpus + largest - 1) / largest)),
             .needs_idle_nodes = needs.is_whole || least >= largest,
             .takes_first_fit = wants_any_node && needs.takes_first_fit && needs.max_nodes == 1,
             .takes_one_run = wants_any_node && counts_only_cpus && least_weight == most_weight &&
                              !needs.request->is_contiguous &&
                              selector_.method_for(needs) == Selector::Method::kBestFit,
             .least_weight = least_weight};
}

bool ReadySelector::keep_useful(const Needs& needs, ReadyTime time, NodeSet& nodes) {
  const Demand& demand = demand_of(needs);
  return cpu::keep_at_most(times_.times(*demand.useful), time, nodes.words()) >= demand.nodes;
}

ReadyTime ReadySelector::first_useful(const Needs& needs, const NodeSet& nodes) {
  const Demand& demand = demand_of(needs);
  const std::span<const ReadyTime> times = times_.times(*demand.useful);
  sorted_.clear();
  nodes.for_each([&](NodeId node) { sorted_.push_back(times[index(node)]); });
  if (sorted_.size() < demand.nodes) return kNeverReady;
  std::ranges::nth_element(sorted_, sorted_.begin() + demand.nodes - 1);
  return sorted_[demand.nodes - 1];
}

bool ReadySelector::choose(const Needs& needs, const NodeSet& candidates, ReleaseKey released,
                           bool in_full, Purpose purpose) {
  const ReadyTime time = released == kNoRelease ? kReadyNow : ready_time(released.first);
  ready_ = candidates;
  if (!keep_useful(needs, time, ready_)) return false;

  Offers& offers = selector_.offers();
  offers.begin_empty(needs, in_full);
  const auto offer = [&](NodeId node) {
    if (const std::optional<Row> used = used_after(node, released)) offers.add(node, *used);
  };
  const Demand& demand = demand_of(needs);
  if (demand.takes_first_fit) {
    if (const std::optional<NodeId> node = first_fit(needs, released, in_full)) offer(*node);
    return selector_.choose(purpose);
  }
  // Nodes that are too poor to be chosen still join runs, and so sway the choice.
  if (demand.offering != demand.useful) {
    ready_ = candidates;
    cpu::keep_at_most(times_.times(*demand.offering), time, ready_.words());
  }
  if (const NodeRun run = demand.takes_one_run ? tightest_run(needs, released, in_full) : NodeRun{};
      run.count > 0) {
    const NodeRun taken = tightest_node(run, needs, released, in_full).value_or(run);
    for_each_node({&taken, 1}, offer);
    if (selector_.choose_at_once()) return true;
    offers.begin_empty(needs, in_full);
  }
  const RecentChoices::Question question{machine_.changes(), &needs, released, in_full, purpose};
  if (const NodeList* const known = recent_.find(question, ready_)) {
    for_each_node(*known, offer);
    selector_.choose_again(*known);
    return !known->empty();
  }
  ready_.for_each(offer);
  const bool fits = selector_.choose(purpose);
  recent_.remember(question, ready_, fits ? selector_.chosen() : std::span<const NodeRun>());
  return fits;
}

/// Of a ready node. Nothing, if a job that ends in the same second still has it to itself.
std::optional<Row> ReadySelector::used_after(NodeId node, ReleaseKey released) {
  Row used = machine_.used(node);
  if (released == kNoRelease) return used;
  for (const ReadyTimes::Tenant& tenant : times_.tenants(node)) {
    if (tenant.key > released) return tenant.row == nullptr ? std::nullopt : std::optional(used);
    if (tenant.row == nullptr) continue;
    used_.resize(used.size());
    std::ranges::transform(used, std::span(tenant.row, used.size()), used_.begin(), std::minus{});
    used = used_;
  }
  return used;
}

std::uint32_t ReadySelector::offer_after(NodeId node, const Needs& needs, ReleaseKey released,
                                         bool in_full) {
  const std::optional<Row> used = used_after(node, released);
  return used ? needs.offer(layout_.capacity(node), *used, in_full) : 0;
}

std::optional<NodeId> ReadySelector::first_fit(const Needs& needs, ReleaseKey released,
                                               bool in_full) {
  const std::uint32_t least_weight = demand_of(needs).least_weight;
  const auto weight = [&](NodeId node) { return layout_.site().nodes.kind_of(node).weight; };
  std::optional<NodeId> best;
  ready_.for_each_until([&](NodeId node) {
    if (best && weight(node) >= weight(*best)) return false;
    const std::optional<Row> used = used_after(node, released);
    const Row capacity = layout_.capacity(node);
    if (!used || needs.offer(capacity, *used, in_full) < std::max(needs.cpus, 1U) ||
        (!needs.gres.empty() &&
         needs.gres.front().free(capacity, *used) < needs.gres.front().per_job)) {
      return false;
    }
    best = node;
    return weight(node) == least_weight;
  });
  return best;
}

/// Leaves in `ready_` only nodes that offer something. Where the room is all that the job needs,
/// those that were ready a second earlier are sure to.
void ReadySelector::keep_offering(const Needs& needs, ReleaseKey released, bool in_full) {
  const bool is_room_exact =
      !needs.is_whole && needs.gres.size() <= 1 && needs.max_cpus_per_node == kUnlimitedCount;
  if (is_room_exact && released == kNoRelease) return;
  doubtful_ = ready_;
  if (is_room_exact) {
    cpu::keep_at_most(times_.times(*demand_of(needs).offering), ready_time(released.first) - 1,
                      ready_.words());
    doubtful_ -= ready_;
  } else {
    ready_.clear();
  }
  doubtful_.for_each([&](NodeId node) {
    if (offer_after(node, needs, released, in_full) > 0) ready_.insert(node);
  });
}

/// The run that best fit takes first, if one has enough CPUs: the first with the fewest. A run has
/// at least a CPU for each node, so long ones are left until the end, when most have lost.
NodeRun ReadySelector::tightest_run(const Needs& needs, ReleaseKey released, bool in_full) {
  keep_offering(needs, released, in_full);
  ready_.list_runs(runs_);
  if (runs_.size() == 1 && runs_.front().count >= needs.cpus) return runs_.front();

  std::pair<std::uint64_t, NodeRun> best{~std::uint64_t{0}, {}};
  const auto try_run = [&](NodeRun run) {
    std::uint64_t cpus = run.count;
    for (std::uint32_t i = run.begin_index(); i < run.end_index() && cpus <= best.first; ++i) {
      cpus += offer_after(NodeId{i}, needs, released, in_full) - 1;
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
std::optional<NodeRun> ReadySelector::tightest_node(NodeRun run, const Needs& needs,
                                                    ReleaseKey released, bool in_full) {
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
    const std::uint32_t cpus = offer_after(node, needs, released, in_full);
    if (cpus < needs.cpus || cpus >= best_cpus) continue;
    best = {node, 1};
    best_cpus = cpus;
  }
  return best;
}

}  // namespace fairwarp::slurm
