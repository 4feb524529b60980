#include <algorithm>
#include <tuple>

#include "kernels/arithmetic/level_fairshare.hpp"
#include "kernels/reference/passes.hpp"

namespace fairwarp::reference {
namespace {

struct Ranked {
  AssocId assoc;
  Extended level_fairshare;
  bool tied = false;
};

/// For each account, the siblings under it from first to last.
Column<AssocId, std::vector<Ranked>> sorted_siblings(const ShareTree& tree,
                                                     std::span<const double> usage) {
  const auto parents = fairshare_parents(tree);
  const auto sibling_shares = shares_under(tree, parents);
  Column<AssocId, std::vector<Ranked>> groups(tree.size());
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    const AssocId parent = parents[assoc];
    groups[parent].push_back({assoc, level_fairshare({.is_user = tree.is_user[assoc] != 0,
                                                      .shares = tree.shares[assoc],
                                                      .sibling_shares = sibling_shares[parent],
                                                      .usage = usage[i],
                                                      .parent_usage = usage[index(parent)]})});
  }
  const auto tie_break = [&](AssocId assoc) {
    return std::tuple(!tree.is_user[assoc], tree.stored_order[assoc], tree.serial[assoc], assoc);
  };
  for (std::vector<Ranked>& group : groups) {
    std::ranges::sort(group, [&](const Ranked& a, const Ranked& b) {
      if (a.level_fairshare != b.level_fairshare) return a.level_fairshare > b.level_fairshare;
      return tie_break(a.assoc) < tie_break(b.assoc);
    });
  }
  return groups;
}

}  // namespace

std::vector<double> fair_tree_factors(const ShareTree& tree, std::span<const double> usage) {
  auto groups = sorted_siblings(tree, usage);
  const auto users = static_cast<std::uint32_t>(std::ranges::count(tree.is_user, 1));
  std::vector<double> factors(tree.size(), 0);

  std::uint32_t position = 0;
  std::uint32_t rank = users;
  std::vector<Ranked> to_visit{{kRootAssoc, {}}};
  while (!to_visit.empty()) {
    const Ranked visited = to_visit.back();
    to_visit.pop_back();
    if (tree.is_user[visited.assoc]) {
      if (!visited.tied) rank = users - position;
      factors[index(visited.assoc)] = rank_factor(rank, users);
      ++position;
    }
    std::vector<Ranked>& group = groups[visited.assoc];
    for (std::size_t i = 0; i < group.size(); ++i) {
      group[i].tied =
          i == 0 ? visited.tied : group[i].level_fairshare == group[i - 1].level_fairshare;
    }
    to_visit.insert(to_visit.end(), group.rbegin(), group.rend());
  }
  return factors;
}

}  // namespace fairwarp::reference
