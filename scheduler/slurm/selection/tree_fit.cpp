#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::uint32_t kNoSwitch = std::numeric_limits<std::uint32_t>::max();

/// A switch, with what is still on offer below it.
struct Branch {
  std::vector<NodeId> pool;
  Supply supply;
  std::uint32_t parent = kNoSwitch;
  /// 0 for a leaf.
  std::uint32_t level = 0;
};

std::vector<NodeId> nodes_under(const Switch& top, std::span<const NodeId> pool) {
  std::vector<NodeId> nodes;
  for (const NodeRun run : top.nodes) {
    nodes.insert(nodes.end(), std::ranges::lower_bound(pool, run.first),
                 std::ranges::lower_bound(pool, NodeId{run.end_index()}));
  }
  return nodes;
}

std::vector<Branch> branches_of(const Choice& choice, std::span<const NodeId> pool) {
  const std::vector<Switch>& switches = choice.layout().site().switches;
  std::vector<Branch> branches(switches.size());
  for (std::uint32_t i = 0; i < switches.size(); ++i) {
    branches[i].pool = nodes_under(switches[i], pool);
    std::erase_if(branches[i].pool, [&](NodeId node) { return choice.is_required(node); });
    for (const NodeId node : branches[i].pool) branches[i].supply += choice.offers().supply(node);
    for (const std::uint32_t child : switches[i].children) branches[child].parent = i;
  }
  for (const Branch& start : branches) {
    std::uint32_t level = 0;
    for (std::uint32_t above = start.parent; above != kNoSwitch; above = branches[above].parent) {
      branches[above].level = std::max(branches[above].level, ++level);
    }
  }
  return branches;
}

bool holds_any(const Switch& top, std::span<const NodeId> nodes) {
  return std::ranges::any_of(nodes, [&](NodeId node) { return overlap({node, 1}, top.nodes) > 0; });
}

/// Of the switches that have the required nodes and enough others, the first with the least key.
template <class KeyOf>
std::optional<std::uint32_t> top_switch(const Choice& choice, std::span<const Branch> branches,
                                        KeyOf key_of) {
  const std::vector<Switch>& switches = choice.layout().site().switches;
  std::optional<std::uint32_t> best;
  for (std::uint32_t i = 0; i < branches.size(); ++i) {
    const bool has_required = std::ranges::all_of(
        choice.taken(), [&](NodeId node) { return holds_any(switches[i], {&node, 1}); });
    if (!has_required || branches[i].pool.empty() || !choice.is_enough(branches[i].supply))
      continue;
    if (!best || key_of(branches[i]) < key_of(branches[*best])) best = i;
  }
  return best;
}

/// Takes the lighter weight classes in full, and returns the class that has the rest.
std::vector<NodeId> last_weight_class(Choice& choice, std::span<const NodeId> pool) {
  std::map<std::uint32_t, std::pair<Supply, std::vector<NodeId>>> classes;
  for (const NodeId node : pool) {
    auto& [supply, nodes] = classes[choice.weight(node)];
    supply += choice.offers().supply(node);
    nodes.push_back(node);
  }
  for (const auto& [weight, members] : classes) {
    const bool has_wanted = members.first.nodes >= choice.lacking().nodes;
    if ((has_wanted && choice.is_enough(members.first)) || weight == classes.rbegin()->first) {
      return members.second;
    }
    choice.take_in_order(members.second);
  }
  return {};
}

std::uint64_t hops(std::span<const Branch> branches, std::uint32_t from, std::uint32_t to) {
  std::uint64_t count = 0;
  for (; from != to && from != kNoSwitch && to != kNoSwitch; ++count) {
    std::uint32_t& lower = branches[from].level <= branches[to].level ? from : to;
    lower = branches[lower].parent;
  }
  return count;
}

/// Positive if leaf `a` fits the remaining nodes better than `b`: the smaller that holds them, or
/// else the larger. Where neither does, their parents are compared first.
Amount compare_leaves(std::span<const Branch> branches, std::uint32_t a, std::uint32_t b,
                      Amount wanted) {
  for (;; a = branches[a].parent, b = branches[b].parent) {
    const Amount ours = branches[a].supply.nodes;
    const Amount theirs = branches[b].supply.nodes;
    if (ours >= wanted && theirs >= wanted) return theirs - ours;
    if (ours >= wanted || theirs >= wanted || branches[a].parent == branches[b].parent ||
        branches[a].parent == kNoSwitch || branches[b].parent == kNoSwitch) {
      return ours - theirs;
    }
  }
}

/// The leaf that fits best among those nearest to the ones in use.
std::optional<std::uint32_t> next_leaf(const Choice& choice, std::span<const Branch> branches,
                                       std::span<const std::uint64_t> distances) {
  std::optional<std::uint32_t> best;
  for (std::uint32_t i = 0; i < branches.size(); ++i) {
    if (branches[i].level > 0 || branches[i].pool.empty()) continue;
    if (!best) best = i;
    const Amount fit = compare_leaves(branches, i, *best, choice.lacking().nodes);
    if (distances[i] < distances[*best] ? fit >= 0 : distances[i] == distances[*best] && fit > 0) {
      best = i;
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

/// select/linear uses up the leaves with the fewest CPUs first, whether or not they are enough.
void take_smallest_leaves(Choice& choice, std::span<Branch> leaves) {
  std::ranges::stable_sort(leaves, {}, [](const Branch& leaf) { return leaf.supply.cpus; });
  for (Branch& leaf : leaves) {
    if (choice.is_over()) return;
    drop_taken(choice, leaf.pool);
    choice.take_in_order(leaf.pool);
  }
}

void take_in_highest_switch(Choice& choice, std::span<const NodeId> pool) {
  const std::vector<Switch>& switches = choice.layout().site().switches;
  std::vector<Branch> branches = branches_of(choice, pool);
  const std::optional<std::uint32_t> top = top_switch(choice, branches, [&](const Branch& branch) {
    const auto weight = [&](NodeId node) { return choice.weight(node); };
    return std::pair(~branch.level, weight(std::ranges::min(branch.pool, {}, weight)));
  });
  if (!top) return;
  branches = branches_of(choice, last_weight_class(choice, branches[*top].pool));

  std::vector<std::uint64_t> distances(branches.size(), 0);
  const auto use = [&](std::uint32_t leaf) {
    drop_taken(choice, branches[leaf].pool);
    choice.take_in_order(std::exchange(branches[leaf].pool, {}));
    branches[leaf].supply = {};
    for (std::uint32_t i = 0; i < branches.size(); ++i) distances[i] += hops(branches, leaf, i);
  };
  for (std::uint32_t i = 0; i < branches.size(); ++i) {
    if (branches[i].level == 0 && holds_any(switches[i], choice.taken())) use(i);
  }
  while (!choice.is_over()) {
    const std::optional<std::uint32_t> leaf = next_leaf(choice, branches, distances);
    if (!leaf) return;
    use(*leaf);
  }
}

void take_in_lowest_switch(Choice& choice, std::span<const NodeId> pool) {
  std::vector<Branch> leaves = branches_of(choice, pool);
  const std::optional<std::uint32_t> top = top_switch(choice, leaves, [](const Branch& branch) {
    return std::pair(branch.level, branch.supply.nodes);
  });
  if (!top) return;
  leaves = branches_of(choice, leaves[*top].pool);
  std::erase_if(leaves, [](const Branch& each) { return each.level > 0 || each.pool.empty(); });
  if (choice.offers().needs().is_linear) return take_smallest_leaves(choice, leaves);
  while (!leaves.empty() && !choice.is_over()) {
    auto best = leaves.begin();
    for (auto leaf = best + 1; leaf != leaves.end(); ++leaf) {
      if (fits_better(choice, leaf->supply, best->supply)) best = leaf;
    }
    drop_taken(choice, best->pool);
    take_by_offer(choice, best->pool);
    leaves.erase(best);
  }
}

}  // namespace

bool take_in_tree(Choice& choice, std::span<const NodeId> pool) {
  const Config& config = choice.layout().config();
  if (choice.is_over()) return choice.is_acceptable();
  (config.cons_tres && !config.cons_res ? take_in_highest_switch : take_in_lowest_switch)(choice,
                                                                                          pool);
  return choice.is_acceptable();
}

}  // namespace fairwarp::slurm
