// The choice of nodes in a tree of switches. docs/topology.md has the rules in words.

#include <limits>
#include <optional>
#include <utility>

#include "scheduler/slurm/selection/gathering.hpp"
#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::uint64_t kUnreachable = std::numeric_limits<std::uint64_t>::max();

std::span<const Switch> switches_of(const Choice& choice) {
  return topology_of(choice.layout(), choice.offers().needs()).switches;
}

std::vector<std::uint32_t> leaves_with(std::span<const Switch> switches,
                                       std::span<const NodeId> nodes) {
  std::vector<std::uint32_t> leaves;
  for (std::uint32_t i = 0; i < switches.size(); ++i) {
    if (switches[i].level == 0 && holds_any(switches[i].nodes, nodes)) leaves.push_back(i);
  }
  return leaves;
}

/// The first of the highest switches that have any of these nodes.
const Switch* highest_switch_with(std::span<const Switch> switches, std::span<const NodeId> nodes) {
  const Switch* best = nullptr;
  for (const Switch& each : switches) {
    if ((best == nullptr || each.level > best->level) && holds_any(each.nodes, nodes)) best = &each;
  }
  return best;
}

/// Fills one leaf after another, as cons_tres does: each the best fit near those in use.
class LeafWalk {
 public:
  /// `pool` has all the offers, and `usable` those of the weight classes that the job may take.
  LeafWalk(const Choice& choice, Gathering& gathering, const NodePool& pool, const NodePool& usable)
      : choice_(choice),
        switches_(switches_of(choice)),
        release_(choice.layout().config().release),
        gathering_(gathering),
        pool_(pool),
        usable_(usable),
        is_in_use_(switches_.size(), false),
        distances_(switches_.size(), 0) {}

  void run() {
    const std::vector<std::pair<std::uint32_t, Amount>> given = fill_leaves_in_use();
    // Most jobs that have begun on a leaf end there, and need no counts or distances.
    if (gathering_.is_over()) return;
    counts_.reserve(switches_.size());
    for (const Switch& each : switches_) counts_.push_back(usable_.count_in(each.nodes));
    for (const auto& [leaf, nodes] : given) discount(leaf, nodes);
    for (std::uint32_t i = 0; i < switches_.size(); ++i) {
      if (is_in_use_[i]) add_distances_from(i);
    }
    while (!gathering_.is_over()) {
      const std::optional<std::uint32_t> leaf = next_leaf();
      if (!leaf) return;
      gathering_.take_all_in(usable_, switches_[*leaf].nodes);
      if (gathering_.is_over()) return;
      add_distances_from(*leaf);
      discount(*leaf, counts_[*leaf]);
      counts_[*leaf] = 0;
    }
  }

 private:
  struct Comparison {
    /// Positive if the first fits better.
    Amount order;
    /// Whether the first, or the switch above it that decided, has all that the job lacks.
    bool has_room;
  };

  /// Returns each such leaf, with the nodes that Slurm counts as gone from it: those that it gave,
  /// and those that the leaves before it gave.
  std::vector<std::pair<std::uint32_t, Amount>> fill_leaves_in_use() {
    std::vector<std::pair<std::uint32_t, Amount>> given;
    if (gathering_.taken().empty()) return given;
    std::vector<NodeId> before(gathering_.taken().begin(), gathering_.taken().end());
    std::ranges::sort(before);
    const NodePool taken(choice_, std::move(before));
    for (std::uint32_t i = 0; i < switches_.size() && !gathering_.is_over(); ++i) {
      is_in_use_[i] = taken.count_in(switches_[i].nodes) > 0;
      if (!is_in_use_[i] || switches_[i].level > 0) continue;
      gathering_.take_all_in(usable_, switches_[i].nodes);
      given.emplace_back(i, std::ssize(gathering_.taken()) - std::ssize(taken.nodes()));
    }
    return given;
  }

  /// Of several, only the last counts as a switch's parent.
  std::optional<std::uint32_t> parent_of(std::uint32_t place) const {
    const std::vector<std::uint32_t>& parents = switches_[place].parents;
    return parents.empty() ? std::nullopt : std::optional(parents.back());
  }

  void discount(std::uint32_t leaf, Amount nodes) {
    if (!release_.tree_prefers_near_leaves) return;
    for (std::optional<std::uint32_t> place = leaf; place; place = parent_of(*place)) {
      counts_[*place] = std::max<Amount>(counts_[*place] - nodes, 0);
    }
  }

  /// Finds the fewest hops from one switch to each.
  void find_hops_from(std::uint32_t start) {
    // Two leaves with the same parents differ only in their hops to one another.
    const Switch& own = switches_[start];
    if (!reached_.empty() && own.level == 0 && switches_[reached_.front()].level == 0 &&
        switches_[reached_.front()].parents == own.parents) {
      std::swap(hops_[std::exchange(reached_.front(), start)], hops_[start]);
      return;
    }
    hops_.assign(switches_.size(), kUnreachable);
    hops_[start] = 0;
    reached_.assign(1, start);
    for (std::size_t next = 0; next < reached_.size(); ++next) {
      const std::uint32_t from = reached_[next];
      for (const auto* const links : {&switches_[from].parents, &switches_[from].children}) {
        for (const std::uint32_t to : *links) {
          if (hops_[to] != kUnreachable) continue;
          hops_[to] = hops_[from] + 1;
          reached_.push_back(to);
        }
      }
    }
  }

  void add_distances_from(std::uint32_t start) {
    find_hops_from(start);
    for (std::size_t i = 0; i < hops_.size(); ++i) {
      const bool is_cut_off = hops_[i] == kUnreachable || distances_[i] == kUnreachable;
      distances_[i] = is_cut_off ? kUnreachable : distances_[i] + hops_[i];
    }
  }

  bool has_room(std::uint32_t place) const {
    return counts_[place] >= gathering_.lacking_nodes() &&
           (!release_.tree_weighs_cpus_and_ranges ||
            pool_.cpus_in(switches_[place].nodes) >= gathering_.lacking_cpus());
  }

  /// The smaller that has room is better, or else the larger. Where neither has room, their parents
  /// are compared in their place.
  Comparison compare(std::uint32_t a, std::uint32_t b) const {
    for (;;) {
      const bool ours = has_room(a);
      if (ours != has_room(b)) return {ours ? 1 : -1, ours};
      const auto above_a = parent_of(a);
      const auto above_b = parent_of(b);
      if (ours || !above_a || !above_b || above_a == above_b) {
        const Amount more = counts_[a] - counts_[b];
        if (more == 0) return {Amount{switches_[b].level} - switches_[a].level, ours};
        return {ours ? -more : more, ours};
      }
      a = *above_a;
      b = *above_b;
    }
  }

  std::optional<std::uint32_t> next_leaf() const {
    std::optional<std::uint32_t> best;
    for (std::uint32_t i = 0; i < switches_.size(); ++i) {
      if (switches_[i].level > 0 || is_in_use_[i] || counts_[i] == 0 ||
          distances_[i] == kUnreachable || (best && distances_[i] > distances_[*best])) {
        continue;
      }
      if (!best || displaces(i, *best)) best = i;
    }
    return best;
  }

  /// The challenger is no farther than the best.
  bool displaces(std::uint32_t challenger, std::uint32_t best) const {
    const auto [order, fits] = compare(challenger, best);
    if (distances_[challenger] == distances_[best]) return order > 0;
    return release_.tree_prefers_near_leaves ? fits : order >= 0;
  }

  const Choice& choice_;
  std::span<const Switch> switches_;
  const Release& release_;
  Gathering& gathering_;
  const NodePool& pool_;
  const NodePool& usable_;
  /// Whether a switch had any of the job's nodes before the walk.
  std::vector<bool> is_in_use_;
  std::vector<Amount> counts_;
  /// The sum of the hops to the switches in use.
  std::vector<std::uint64_t> distances_;
  std::vector<std::uint64_t> hops_;
  /// The first is the switch that `hops_` count from.
  std::vector<std::uint32_t> reached_;
};

/// In the order of the file, a switch with enough displaces one that is no higher and has no
/// lighter node.
const Switch* top_switch(const Choice& choice, const Gathering& gathering, const NodePool& pool) {
  const bool counts_cpus = choice.layout().config().release.tree_weighs_cpus_and_ranges;
  const Switch* best = nullptr;
  std::uint64_t best_weight = ~std::uint64_t{0};
  for (const Switch& each : switches_of(choice)) {
    if (best != nullptr && each.level < best->level) continue;
    const Amount count = pool.count_in(each.nodes);
    if (count == 0 || !gathering.are_enough_nodes(count) ||
        (counts_cpus && pool.cpus_in(each.nodes) < gathering.lacking_cpus())) {
      continue;
    }
    if (const std::uint64_t weight = pool.least_weight_in(each.nodes); weight <= best_weight) {
      best = &each;
      best_weight = weight;
    }
  }
  return best;
}

/// One leaf if that is enough, and otherwise a node from each leaf in turn.
void deal_over_dragonfly(const Choice& choice, Gathering& gathering, const NodePool& usable) {
  const std::span<const Switch> switches = switches_of(choice);
  std::vector<std::vector<NodeId>> leaves;
  std::vector<std::size_t> in_use;
  for (const Switch& each : switches) {
    if (each.level > 0) continue;
    if (holds_any(each.nodes, gathering.taken())) in_use.push_back(leaves.size());
    leaves.push_back(usable.nodes_in(each.nodes));
  }
  if (in_use.size() <= 1) {
    const std::vector<NodeId>& leaf =
        in_use.empty() ? *std::ranges::max_element(leaves, {}, &std::vector<NodeId>::size)
                       : leaves[in_use.front()];
    Supply supply;
    for (const NodeId node : leaf) {
      if (std::ranges::count(gathering.taken(), node) == 0) supply += choice.offers().supply(node);
    }
    if (gathering.is_enough(supply)) gathering.take_in_order(leaf);
  }
  std::vector<std::size_t> next(leaves.size(), 0);
  for (bool has_dealt = true; std::exchange(has_dealt, false) && !gathering.is_over();) {
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      bool is_new = false;
      while (!is_new && next[i] < leaves[i].size()) is_new = gathering.take(leaves[i][next[i]++]);
      has_dealt |= is_new;
    }
  }
}

bool take_under_top_switch(Choice& choice, const NodePool& pool, Amount wanted) {
  const Config& config = choice.layout().config();
  const Needs& needs = choice.offers().needs();
  // A job with GPUs in all aims at its fewest nodes.
  const bool counts_gres = choice.lacking().gres > 0;
  Gathering gathering(choice, counts_gres ? needs.min_nodes : wanted, wanted - needs.min_nodes);
  if (config.dragonfly && gathering.is_over()) return gathering.is_acceptable();

  const std::span<const NodeId> required = gathering.taken();
  const Switch* const top = !required.empty() ? highest_switch_with(switches_of(choice), required)
                            : config.dragonfly
                                ? highest_switch_with(switches_of(choice), pool.nodes())
                                : top_switch(choice, gathering, pool);
  if (top == nullptr || !holds_all(top->nodes, required)) return false;
  if (gathering.is_over()) return gathering.is_acceptable();

  // Most often every offer is under the top switch and of one weight, and the pool serves as it is.
  std::optional<NodePool> lightest;
  if (!pool.has_one_weight() || pool.count_in(top->nodes) < std::ssize(pool.nodes())) {
    const bool wants_all_nodes = config.release.tree_weighs_cpus_and_ranges && !config.dragonfly;
    lightest.emplace(choice,
                     gathering.take_lighter_classes(pool.nodes_in(top->nodes), wants_all_nodes));
  }
  if (config.dragonfly) {
    deal_over_dragonfly(choice, gathering, lightest ? *lightest : pool);
  } else {
    LeafWalk(choice, gathering, pool, lightest ? *lightest : pool).run();
  }
  return gathering.is_acceptable();
}

/// A job with a range of nodes gives them up one by one to keep to its switches.
bool take_in_highest_switch(Choice& choice, const NodePool& pool) {
  const Config& config = choice.layout().config();
  const Needs& needs = choice.offers().needs();
  const bool may_shrink =
      needs.waits_for_switches && config.release.tree_weighs_cpus_and_ranges && !config.dragonfly;
  for (Amount wanted = needs.wanted_nodes;; choice.reset()) {
    if (!take_under_top_switch(choice, pool, wanted)) return false;
    if (!may_shrink || wanted <= needs.min_nodes || keeps_to_its_switches(choice)) return true;
    // To want more nodes than there are is to want all of them.
    wanted = std::max<Amount>(std::min(wanted - 1, std::ssize(pool.nodes())), needs.min_nodes);
  }
}

// select/cons_res and select/linear.

struct LeafOffers {
  std::vector<NodeId> nodes;
  Supply supply;
  bool has_required_node = false;
};

LeafOffers offers_under(const Choice& choice, const NodePool& pool, const Switch& top) {
  LeafOffers offers{.nodes = pool.nodes_in(top.nodes)};
  for (const NodeId node : offers.nodes) offers.supply += choice.offers().supply(node);
  offers.has_required_node = holds_any(top.nodes, choice.taken());
  return offers;
}

/// The first with the fewest nodes among the lowest that have the required nodes and enough others.
/// Under cons_res, one that falls short of a job's most nodes gives way to any with more.
const Switch* lowest_switch(const Choice& choice, const NodePool& others) {
  const bool is_linear = choice.offers().needs().is_linear;
  const Switch* best = nullptr;
  Amount fewest = 0;
  for (const Switch& each : switches_of(choice)) {
    const Amount count = others.count_in(each.nodes);
    const bool is_better = best == nullptr ||
                           std::pair(each.level, count) < std::pair(best->level, fewest) ||
                           (!is_linear && fewest < std::min(count, choice.lacking().nodes));
    if (count > 0 && is_better && holds_all(each.nodes, choice.taken()) &&
        choice.is_enough(offers_under(choice, others, each).supply)) {
      best = &each;
      fewest = count;
    }
  }
  return best;
}

/// Takes the node with the smallest offer that covers the CPUs still lacking, or else the largest,
/// for as long as the leaf has any.
void take_by_offer(Choice& choice, std::vector<NodeId> leaf) {
  while (!leaf.empty() && !choice.is_over()) {
    const auto best = std::ranges::min_element(leaf, {}, [&](NodeId node) {
      const Amount surplus = choice.offers().cpus(node) - choice.lacking().cpus;
      return std::pair(surplus < 0, std::abs(surplus));
    });
    choice.take(*best);
    leaf.erase(best);
  }
}

/// A node may hang on several leaves.
void drop_taken(const Choice& choice, std::vector<NodeId>& nodes) {
  std::vector<NodeId> taken(choice.taken().begin(), choice.taken().end());
  std::ranges::sort(taken);
  std::erase_if(nodes, [&](NodeId node) { return std::ranges::binary_search(taken, node); });
}

/// Leaves with required nodes come first. Of the others, select/linear uses up those with the
/// fewest CPUs, whether or not they are enough.
std::vector<LeafOffers>::iterator best_leaf(const Choice& choice, std::vector<LeafOffers>& leaves) {
  const auto is_better = [&](const LeafOffers& leaf, const LeafOffers& best) {
    if (leaf.has_required_node != best.has_required_node) return leaf.has_required_node;
    if (!choice.offers().needs().is_linear) return fits_better(choice, leaf.supply, best.supply);
    return !best.has_required_node && leaf.supply.cpus < best.supply.cpus;
  };
  auto best = leaves.begin();
  for (auto leaf = best + 1; leaf != leaves.end(); ++leaf) {
    if (is_better(*leaf, *best)) best = leaf;
  }
  return best;
}

void take_in_lowest_switch(Choice& choice, std::vector<NodeId> nodes) {
  std::erase_if(nodes, [&](NodeId node) { return choice.is_required(node); });
  const NodePool others(choice, std::move(nodes));
  const Switch* const top = lowest_switch(choice, others);
  if (top == nullptr) return;
  const NodePool below(choice, others.nodes_in(top->nodes));
  std::vector<LeafOffers> leaves;
  for (const Switch& each : switches_of(choice)) {
    if (each.level > 0 || below.count_in(each.nodes) == 0) continue;
    leaves.push_back(offers_under(choice, below, each));
  }
  while (!leaves.empty() && !choice.is_over()) {
    const auto best = best_leaf(choice, leaves);
    drop_taken(choice, best->nodes);
    choice.offers().needs().is_linear ? choice.take_in_order(best->nodes)
                                      : take_by_offer(choice, best->nodes);
    leaves.erase(best);
  }
}

}  // namespace

bool take_in_tree(Choice& choice, std::span<const NodeId> pool) {
  const Config& config = choice.layout().config();
  std::vector<NodeId> nodes(pool.begin(), pool.end());
  if (config.cons_tres && !config.cons_res) {
    return take_in_highest_switch(choice, NodePool(choice, std::move(nodes)));
  }
  if (!choice.is_over()) take_in_lowest_switch(choice, std::move(nodes));
  // On too many switches, select/linear goes on to heavier nodes.
  const Needs& needs = choice.offers().needs();
  return choice.is_acceptable() && (!needs.is_linear || !needs.waits_for_switches ||
                                    choice.offers().is_on_idle() || keeps_to_its_switches(choice));
}

bool keeps_to_its_switches(const Choice& choice) {
  const std::uint32_t most =
      most_leaves(choice.layout().config(), *choice.offers().needs().request);
  return most == 0 || leaves_with(switches_of(choice), choice.taken()).size() <= most;
}

}  // namespace fairwarp::slurm
