#include "scheduler/slurm/selection/selector.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

/// Takes `count` devices into a job's row, lowest slot first.
void take_devices(const GresNeed& need, Amount count, Row capacity, Row used,
                  std::span<Amount> row) {
  for (const std::uint32_t slot : need.slots) {
    const Amount taken = std::clamp<Amount>(capacity[slot] - used[slot] - row[slot], 0, count);
    row[slot] += taken;
    count -= taken;
  }
}

Amount unit_of(const Config& config, const NodeKind& kind) {
  if (config.cpu_unit == CpuUnit::kCpu) return 1;
  return std::max(config.cpu_unit == CpuUnit::kCore ? kind.cpus_per_core : kind.cpus_per_socket,
                  1U);
}

}  // namespace

bool Selector::choose(Purpose purpose) {
  if (!layout_.config().cons_tres && purpose == Purpose::kPlan) return choose_at_once();
  return fill_pool() &&
         (layout_.config().cons_tres ? choose_without_the_poorest() : choose_by_weight_classes()) &&
         accept_choice();
}

bool Selector::choose_at_once() {
  return fill_pool() && choose_from(pool_) && accept_choice();
}

bool Selector::fill_pool() {
  const NodeList& required = offers_.needs().request->required_nodes;
  if (!offers_.may_suffice() || offers_.nodes().count_in(required) < node_count(required)) {
    return false;
  }
  pool_.clear();
  offers_.nodes().for_each([&](NodeId node) { pool_.push_back(node); });
  return true;
}

/// A choice on too many switches is final: Slurm does not look for a better one.
bool Selector::accept_choice() {
  const Needs& needs = offers_.needs();
  if (needs.waits_for_switches && !offers_.is_on_idle() && method_for(needs) == Method::kTree &&
      !keeps_to_its_switches(choice_)) {
    return false;
  }
  pool_.assign(choice_.taken().begin(), choice_.taken().end());
  std::ranges::sort(pool_);
  chosen_.clear();
  for (const NodeId node : pool_) append(chosen_, node);
  return true;
}

Selector::Method Selector::method_for(const Needs& needs) const {
  return topology_kind_for(layout_, needs) == TopologyKind::kBlock ? Method::kBlocks
                                                                   : method_outside_blocks(needs);
}

Selector::Method Selector::method_outside_blocks(const Needs& needs) const {
  const Config& config = layout_.config();
  const Request& request = *needs.request;
  if (config.cons_tres) {
    if (needs.takes_first_fit || request.is_spread) return Method::kFirstFit;
    if (config.least_loaded_first ||
        layout_.site().partitions[needs.partition].least_loaded_first) {
      return Method::kLeastLoaded;
    }
    if (config.pack_serial_at_end && needs.cpus == 1 && needs.wanted_nodes == 1) {
      return Method::kLastFit;
    }
  }
  return topology_kind_for(layout_, needs) == TopologyKind::kTree ? Method::kTree
                                                                  : Method::kBestFit;
}

bool Selector::fits_now(const Needs& needs, const NodeSet& candidates) {
  offers_.begin(needs, candidates);
  return choose();
}

Allocation Selector::allocation() const {
  return {chosen_, offers_.needs().is_whole ? std::vector<Amount>() : share_out()};
}

bool Selector::fits_when_idle(const Needs& needs, const NodeSet& candidates) {
  offers_.begin_on_idle(needs, candidates);
  return choose();
}

/// select/linear adds heavier nodes only until the job fits.
bool Selector::choose_by_weight_classes() {
  std::set<std::uint32_t> weights;
  for (const Layout::KindCount each : layout_.kinds(offers_.needs().partition)) {
    weights.insert(layout_.site().nodes.kinds[each.kind].weight);
  }
  return std::ranges::any_of(weights, [&](std::uint32_t heaviest) {
    std::vector<NodeId> pool = pool_;
    std::erase_if(pool, [&](NodeId node) {
      return choice_.weight(node) > heaviest && !choice_.is_required(node);
    });
    return !pool.empty() && choose_from(pool);
  });
}

/// Small offers can use up the nodes that a job may have, so cons_tres tries again without them.
bool Selector::choose_without_the_poorest() {
  while (!choose_from(pool_)) {
    const auto offer = [&](NodeId node) {
      return choice_.is_required(node) ? kUnlimitedCount : offers_.cpus(node);
    };
    const std::uint32_t poorest = offer(std::ranges::min(pool_, {}, offer));
    std::size_t spare = pool_.size() - offers_.needs().min_nodes;
    if (spare == 0 || poorest == kUnlimitedCount) return false;
    std::erase_if(pool_, [&](NodeId node) {
      const bool is_dropped = spare > 0 && offer(node) == poorest;
      spare -= is_dropped ? 1 : 0;
      return is_dropped;
    });
  }
  return true;
}

bool Selector::choose_from(std::vector<NodeId>& pool) {
  const Needs& needs = offers_.needs();
  const auto cpus = [&](NodeId node) { return Amount{offers_.cpus(node)}; };

  choice_.reset();
  if (reaches_a_block(choice_, pool)) return take_in_blocks(choice_, pool);
  const Method method = method_outside_blocks(needs);
  if (method == Method::kTree) return take_in_tree(choice_, pool);
  if (choice_.is_over()) return choice_.is_acceptable();
  if (method == Method::kFirstFit) {
    take_by_weight_then(pool, [](NodeId /*node*/) { return 0; });
  } else if (method == Method::kLeastLoaded) {
    take_by_weight_then(pool, [&](NodeId node) {
      const Amount all = layout_.capacity(node)[kCpuSlot];
      return static_cast<double>(offers_.used(node)[kCpuSlot]) / static_cast<double>(all);
    });
  } else if (method == Method::kLastFit) {
    take_by_weight_then(pool, [](NodeId node) { return ~index(node); });
  } else if (wants_largest_nodes(pool)) {
    std::ranges::sort(pool, std::greater{},
                      [&](NodeId node) { return std::pair(cpus(node), node); });
    choice_.take_in_order(pool);
  } else {
    take_best_fit(choice_, pool);
  }
  return choice_.is_acceptable();
}

/// select/linear leaves best fit if the nodes differ, and as many of the smallest as the job wants
/// would not do.
bool Selector::wants_largest_nodes(std::span<const NodeId> pool) const {
  const Needs& needs = offers_.needs();
  if (!needs.is_linear || needs.request->is_contiguous) return false;
  const auto cpus = [&](NodeId node) { return Amount{offers_.cpus(node)}; };
  const auto [smallest, largest] = std::ranges::minmax(pool, {}, cpus);
  return cpus(smallest) < cpus(largest) &&
         cpus(smallest) * choice_.lacking().nodes < choice_.lacking().cpus;
}

template <class KeyOf>
void Selector::take_by_weight_then(std::vector<NodeId> pool, KeyOf key_of) {
  const auto rank = [&](NodeId node) {
    return std::tuple(choice_.weight(node), key_of(node), node);
  };
  std::ranges::make_heap(pool, std::greater{}, rank);
  for (; !pool.empty() && !choice_.is_over(); pool.pop_back()) {
    std::ranges::pop_heap(pool, std::greater{}, rank);
    choice_.take(pool.back());
  }
}

/// Each node gets the least that the job needs there, and the first ones as much of the rest as
/// they offer.
std::vector<Amount> Selector::share_out() const {
  const Needs& needs = offers_.needs();
  const std::size_t size = layout_.row_size();
  const Amount nodes = node_count(chosen_);
  Amount more_cpus = needs.cpus - nodes * needs.min_cpus_per_node;
  Amount more_gres = needs.gres.empty() ? 0 : needs.gres.front().per_job - nodes;

  std::vector<Amount> rows(nodes * size, 0);
  std::span<Amount> row(rows.data(), size);
  for_each_node(chosen_, [&](NodeId node) {
    const Row capacity = layout_.capacity(node);
    const Row used = offers_.used(node);
    const Amount most = std::min(offers_.cpus(node), needs.task_cpus_per_node);
    const Amount extra = std::max<Amount>(std::min(more_cpus, most - needs.min_cpus_per_node), 0);
    const Amount task_cpus = needs.min_cpus_per_node + extra;
    more_cpus -= extra;

    const Amount unit = unit_of(layout_.config(), layout_.site().nodes.kind_of(node));
    row[kCpuSlot] =
        std::min((task_cpus + unit - 1) / unit * unit, capacity[kCpuSlot] - used[kCpuSlot]);
    // Where memory is not shared out, running jobs may hold more than the node has.
    row[kMemorySlot] = std::clamp<Amount>(capacity[kMemorySlot] - used[kMemorySlot], 0,
                                          needs.memory_on(capacity, row[kCpuSlot]));
    for (const GresNeed& need : needs.gres) {
      Amount count = std::max(need.per_node, need.per_task * (task_cpus / needs.cpus_per_task));
      if (need.per_job > 0 && count == 0) {
        count = 1 + std::clamp<Amount>(more_gres, 0, need.free(capacity, used) - 1);
        more_gres -= count - 1;
      }
      take_devices(need, count, capacity, used, row);
    }
    row = {row.data() + size, size};
  });
  return rows;
}

}  // namespace fairwarp::slurm
