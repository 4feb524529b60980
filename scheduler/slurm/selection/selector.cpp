#include "scheduler/slurm/selection/selector.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "scheduler/slurm/selection/share_out.hpp"
#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {

/// A job with a list of node counts gets the largest that fits.
bool Selector::choose(Purpose purpose) {
  const Needs& needs = offers_.needs();
  if (needs.request->node_counts.empty()) return choose_one_size(purpose);
  Needs sized = needs;
  offers_.resize_job(sized);
  const bool fits = std::ranges::any_of(
      needs.request->node_counts | std::views::reverse, [&](std::uint32_t count) {
        sized.min_nodes = sized.wanted_nodes = sized.max_nodes = count;
        return count >= needs.min_nodes && count <= needs.max_nodes && choose_one_size(purpose);
      });
  offers_.resize_job(needs);
  return fits;
}

bool Selector::choose_one_size(Purpose purpose) {
  const Needs& needs = offers_.needs();
  if (!needs.meets_sharing) return choose_in_stage(purpose);
  if (!offers_.may_suffice()) return false;
  const Sharing::Stage loosest = offers_.stage();
  // Where every job is planned, no plan counts on a place that its start would be refused.
  const Purpose rules = layout_.config().never_gives_up ? Purpose::kStart : purpose;
  const bool fits =
      std::ranges::any_of(layout_.sharing().stages(needs.tenancy, offers_.is_in_full(), rules),
                          [&](const Sharing::Stage& stage) {
                            offers_.go_to(stage);
                            return choose_in_stage(purpose);
                          });
  offers_.go_to(loosest);
  return fits;
}

/// Under select/linear, weights count only for a job that starts.
bool Selector::choose_in_stage(Purpose purpose) {
  if (!layout_.config().cons_tres && purpose == Purpose::kPlan) return choose_at_once();
  if (!fill_pool()) return false;
  if (!layout_.config().cons_tres) return choose_by_node_sets() && accept_choice();
  // In a tree, cons_res heeds weights only as select/linear does.
  if (layout_.config().cons_res && purpose == Purpose::kStart &&
      method_for(offers_.needs()) == Method::kTree && choose_by_node_sets() && accept_choice()) {
    return true;
  }
  return choose_near_or_far();
}

bool Selector::choose_near_or_far() {
  bool fits = false;
  if (offers_.needs().tries_near_first) {
    offers_.narrow();
    std::vector<NodeId> pool = pool_;
    const bool is_tried = keep_offering(pool);
    fits = is_tried && choose_from(pool);
    if (!fits) offers_.widen();
    if (is_tried && !fits && offers_.needs().sums_gres() &&
        layout_.config().release.grants_outlast_a_try) {
      for (const Grant& grant : choice_.grants()) offers_.cut(grant.node, grant.cpus);
    }
  }
  fits = (fits || choose_without_the_poorest()) && accept_choice();
  offers_.widen();
  offers_.take_back_cuts();
  return fits;
}

/// Drops the nodes that now offer nothing, and returns whether the rest may do.
bool Selector::keep_offering(std::vector<NodeId>& pool) const {
  bool lacks_required = false;
  std::erase_if(pool, [&](NodeId node) {
    lacks_required |= offers_.cpus(node) == 0 && choice_.is_required(node);
    return offers_.cpus(node) == 0;
  });
  return !lacks_required && pool.size() >= offers_.needs().min_nodes;
}

bool Selector::choose_at_once() {
  return fill_pool() && choose_from(pool_) && accept_choice();
}

bool Selector::take_all(std::span<const NodeRun> nodes) {
  choice_.reset();
  for_each_node(nodes, [&](NodeId node) { choice_.take(node, Choice::Last::kAnything); });
  return choice_.is_acceptable() && accept_choice();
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
  const bool lacks_cpus = needs.cpus / needs.cpus_per_task < needs.tasks;
  if ((lacks_cpus ? !offers_.is_on_idle() : needs.cpus_per_task > 1) && !needs.is_linear &&
      layout_.config().release.tasks_must_fit) {
    // The CPUs of a core that is begun count as offered, though they may hold no task.
    Amount room = 0;
    for (const Grant& grant : choice_.grants()) room += grant.cpus / needs.cpus_per_task;
    for (const NodeId node : needs.is_whole ? choice_.taken() : std::span<const NodeId>()) {
      room += offers_.cpus(node) / needs.cpus_per_task;
    }
    if (room < needs.tasks) return false;
  }
  pool_.assign(choice_.taken().begin(), choice_.taken().end());
  std::ranges::sort(pool_);
  selection_.nodes.clear();
  for (const NodeId node : pool_) append(selection_.nodes, node);
  selection_.grants.assign(choice_.grants().begin(), choice_.grants().end());
  std::ranges::sort(selection_.grants, {}, &Grant::node);
  selection_.reach = offers_.reach();
  selection_.stage = offers_.stage();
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
  const Needs& needs = offers_.needs();
  if (needs.is_alone()) return {selection_.nodes};
  absl::InlinedVector<Seat, 2> seats;
  for_each_node(selection_.nodes, [&](NodeId node) {
    seats.push_back({&layout_.shape(node), offers_.in_the_way(node, selection_.stage),
                     needs.is_whole ? Grant{} : selection_.grants[seats.size()]});
  });
  return {selection_.nodes,
          share_out(layout_, needs, seats, offers_.is_in_full(), selection_.reach)};
}

Amount Selector::charged_cpus() const {
  const Needs& needs = offers_.needs();
  if (needs.is_whole || needs.has_one_size) return needs.cpus_if_idle(layout_, chosen());
  const std::vector<Amount> rows = allocation().rows;
  Amount cpus = layout_.charged_cpus_in_all(rows);
  if (needs.cpu_unit != CpuUnit::kSocket) return cpus;
  // A socket counts with its specialised cores.
  Row row = rows;
  for_each_node(chosen(), [&](NodeId node) {
    const NodeShape& shape = layout_.shape(node);
    for (std::uint32_t socket = 0;
         shape.sockets > 1 && shape.restricted_per_gpu == 0 && socket < shape.sockets; ++socket) {
      const Amount cores = row[shape.core_slot(socket)];
      if (cores > 0) cpus += shape.cpus_per_socket - cores * shape.cpus_per_core;
    }
    row = row.subspan(layout_.row_size());
  });
  return cpus;
}

bool Selector::fits_when_idle(const Needs& needs, const NodeSet& candidates) {
  offers_.begin_on_idle(needs, candidates);
  return choose();
}

/// select/linear adds one kind of node after another, the lightest first, until the job has as many
/// as it wants and fits. Where jobs share, preempt or span switches, it adds all of one weight.
bool Selector::choose_by_node_sets() {
  const Needs& needs = offers_.needs();
  const Nodes& nodes = layout_.site().nodes;
  const bool joins_kinds = !needs.is_linear || needs.tenancy.shares || has_topology(layout_) ||
                           layout_.config().preempt_type != PreemptType::kNone;
  using Rank = std::pair<std::uint32_t, std::size_t>;
  Column<KindId, Rank> rank_of(nodes.kinds.size());
  std::set<std::pair<bool, Rank>> sets;
  for (std::size_t i = 0; const Layout::KindCount each : layout_.kinds(needs.partition)) {
    rank_of[each.kind] = {nodes.kinds[each.kind].weight, joins_kinds ? 0 : i++};
    sets.insert({{false, rank_of[each.kind]}, {weights_.favours_any(), rank_of[each.kind]}});
  }
  return std::ranges::any_of(sets, [&](const auto& last) {
    std::vector<NodeId> pool = pool_;
    std::erase_if(pool, [&](NodeId node) {
      return std::pair(weights_.is_last_resort(node), rank_of[nodes.kind[node]]) > last &&
             !choice_.is_required(node);
    });
    if (pool.empty() || (pool.size() < needs.wanted_nodes && last != *sets.rbegin())) return false;
    return (needs.meets_sharing && offers_.stage().depth > 0 && take_nodes_of_a_job(pool)) ||
           choose_from(pool);
  });
}

/// A job that must share whole nodes goes to those of the oldest job of its size, if they will do.
bool Selector::take_nodes_of_a_job(std::span<const NodeId> pool) {
  std::map<JobKey, std::vector<NodeId>> nodes_of;
  for (const Machine::Held& held : machine_.held()) {
    for_each_node({&held.nodes, 1}, [&](NodeId node) { nodes_of[held.job].push_back(node); });
  }
  return std::ranges::any_of(nodes_of | std::views::values, [&](const std::vector<NodeId>& nodes) {
    if (nodes.size() != offers_.needs().wanted_nodes || !std::ranges::includes(pool, nodes)) {
      return false;
    }
    choice_.reset();
    choice_.take_in_order(nodes, Choice::Last::kAnything);
    return choice_.is_acceptable() && std::ranges::is_permutation(choice_.taken(), nodes);
  });
}

/// Small offers can use up the nodes that a job may have, so cons_tres tries again without them.
bool Selector::choose_without_the_poorest() {
  if (choose_from(pool_)) return true;
  if (!largest_offers_suffice()) return false;
  const Needs& needs = offers_.needs();
  std::vector<std::pair<Amount, NodeId>> droppable;
  Amount richest = 0;
  for (const NodeId node : pool_) {
    const Amount wealth = offers_.wealth(node);
    if (!choice_.is_required(node)) droppable.emplace_back(wealth, node);
    richest = std::max(richest, wealth);
  }
  std::ranges::sort(droppable);
  droppable.resize(std::min(droppable.size(), pool_.size() - needs.min_nodes));
  const bool drops_singly = layout_.config().release.drops_poorest_singly;
  for (auto each = droppable.begin(); each != droppable.end() && each->first < richest;) {
    const auto next = drops_singly
                          ? each + 1
                          : std::ranges::upper_bound(each, droppable.end(), each->first, {},
                                                     &std::pair<Amount, NodeId>::first);
    std::erase_if(pool_, [&](NodeId node) {
      return std::ranges::binary_search(each, next, node, {}, &std::pair<Amount, NodeId>::second);
    });
    if (choose_from(pool_)) return true;
    each = next;
  }
  return false;
}

/// Whether as many nodes of the pool as the job may take could have its CPUs, and its devices.
bool Selector::largest_offers_suffice() const {
  const Needs& needs = offers_.needs();
  const auto sum_of_largest = [&](Amount Supply::* part) {
    std::vector<Amount> amounts;
    amounts.reserve(pool_.size());
    for (const NodeId node : pool_) amounts.push_back(offers_.supply(node).*part);
    const auto last =
        amounts.begin() + std::min<std::ptrdiff_t>(std::ssize(amounts), needs.max_nodes);
    std::ranges::nth_element(amounts, last, std::greater{});
    return std::reduce(amounts.begin(), last);
  };
  return sum_of_largest(&Supply::cpus) >= needs.cpus &&
         (!needs.sums_gres() || sum_of_largest(&Supply::gres) >= needs.gres.front().per_job);
}

bool Selector::choose_from(std::vector<NodeId>& pool) {
  using enum Choice::Last;
  const Needs& needs = offers_.needs();
  const auto cpus = [&](NodeId node) { return Amount{offers_.cpus(node)}; };

  choice_.reset();
  if (reaches_a_block(choice_)) return take_in_blocks(choice_, pool);
  const Method method = method_outside_blocks(needs);
  if (method == Method::kTree) return take_in_tree(choice_, pool);
  if (choice_.is_over()) return choice_.is_acceptable();
  if (method == Method::kFirstFit) {
    take_by_weight_then(
        pool, [](NodeId /*node*/) { return 0; }, needs.takes_first_fit ? kAllThatLacks : kAnything);
  } else if (method == Method::kLeastLoaded) {
    take_by_weight_then(
        pool, [&](NodeId node) { return -free_part(node); }, kAnything,
        layout_.rounds_cpus() && !layout_.config().release.least_loaded_keeps_offers);
  } else if (method == Method::kLastFit) {
    take_by_weight_then(pool, [](NodeId node) { return ~index(node); }, kAnything);
  } else if (wants_largest_nodes(pool)) {
    std::ranges::sort(pool, std::greater{},
                      [&](NodeId node) { return std::pair(cpus(node), node); });
    choice_.take_in_order(pool);
  } else {
    take_best_fit(choice_, pool);
  }
  return choice_.is_acceptable();
}

/// The part of all a node's CPUs, specialised ones included, that the job could use.
double Selector::free_part(NodeId node) const {
  const Needs& needs = offers_.needs();
  const NodeShape& shape = layout_.shape(node);
  const Row used = offers_.in_the_way(node, offers_.stage());
  Amount free = shape.capacity[kCpuSlot] - used[kCpuSlot];
  const bool lacks_restricted =
      shape.restricted_per_gpu > 0 && !needs.wants_gpus && !needs.is_whole;
  for (std::uint32_t socket = 0; lacks_restricted && socket < shape.sockets; ++socket) {
    const std::size_t slot = shape.core_slot(socket) + 1;
    free -= (shape.capacity[slot] - used[slot]) * shape.cpus_per_core;
  }
  const Amount all = shape.capacity[kCpuSlot] + shape.specialized_cores * shape.cpus_per_core;
  return static_cast<double>(free) / static_cast<double>(all);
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

/// With `cuts_offers`, each node of a weight is cut to what the first of them could be granted.
template <class KeyOf>
void Selector::take_by_weight_then(std::vector<NodeId> pool, KeyOf key_of, Choice::Last last,
                                   bool cuts_offers) {
  const auto rank = [&](NodeId node) {
    return std::tuple(choice_.weight(node), key_of(node), node);
  };
  std::ranges::make_heap(pool, std::greater{}, rank);
  for (std::optional<std::uint64_t> weight; !pool.empty() && !choice_.is_over(); pool.pop_back()) {
    std::ranges::pop_heap(pool, std::greater{}, rank);
    const std::uint64_t own = choice_.weight(pool.back());
    if (cuts_offers && std::exchange(weight, own) != own) {
      for (const NodeId node : pool) {
        if (choice_.weight(node) == own) offers_.cut(node, choice_.cpus_for(node));
      }
    }
    choice_.take(pool.back(), last);
  }
}

}  // namespace fairwarp::slurm
