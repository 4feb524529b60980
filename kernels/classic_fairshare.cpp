#include "kernels/classic_fairshare.hpp"

#include <algorithm>
#include <cmath>

namespace fairwarp {
namespace {

/// U: usage as a part of the root's.
double normalized(std::span<const double> usage, AssocId assoc) {
  const double total = usage[index(kRootAssoc)];
  return total == 0 ? 0 : std::min(usage[index(assoc)] / total, 1.0);
}

/// The order in which siblings' usage is added up, which decides how the sum rounds. Distinct
/// serials make it independent of the ids.
std::vector<AssocId> by_serial(const ShareTree& tree) {
  std::vector<AssocId> ids;
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    if (tree.shares[assoc] != kParentShares && !tree.is_removed(assoc)) ids.push_back(assoc);
  }
  const auto serial = [&](AssocId id) { return tree.serial[id]; };
  if (!std::ranges::is_sorted(ids, {}, serial)) std::ranges::stable_sort(ids, {}, serial);
  return ids;
}

/// For each account, the sum of U over those of `counted` that are siblings under it.
Column<AssocId, double> usage_under(std::span<const AssocId> counted,
                                    const Column<AssocId, AssocId>& parents,
                                    std::span<const double> usage) {
  Column<AssocId, double> sums(parents.size(), 0);
  for (const AssocId assoc : counted) sums[parents[assoc]] += normalized(usage, assoc);
  return sums;
}

double depth_oblivious_usage(double shares, double used, double siblings_used,
                             ClassicStanding parent) {
  if (shares == 0 || used == 0 || parent.shares == 0 || parent.effective_usage == 0) return used;
  const double parent_ratio = parent.effective_usage / parent.shares;
  const double local_ratio = (used / shares) / (siblings_used / parent.shares);
  // An association that pulls against its parent counts for less, the further off the parent is.
  const bool pulls_against = std::log(parent_ratio) * std::log(local_ratio) < 0;
  const double weight = pulls_against ? 1 / (1 + std::pow(5 * std::log(parent_ratio), 2)) : 1;
  return parent_ratio * std::pow(local_ratio, weight) * shares;
}

}  // namespace

double ClassicStanding::factor(ClassicRule rule) const {
  return shares == 0 ? 0 : std::exp2(-(effective_usage / shares) / rule.dampening);
}

Column<AssocId, ClassicStanding> classic_standings(const ShareTree& tree,
                                                   std::span<const double> usage_before,
                                                   std::span<const double> usage,
                                                   ClassicRule rule) {
  const auto parents = fairshare_parents(tree);
  const auto sibling_shares = shares_under(tree, parents);
  // Only the depth-oblivious algorithm reads the siblings' usage.
  const auto counted = rule.depth_oblivious ? by_serial(tree) : std::vector<AssocId>{};
  const auto siblings_used_before = usage_under(counted, parents, usage_before);
  const auto siblings_used = usage_under(counted, parents, usage);

  Column<AssocId, ClassicStanding> standings(tree.size());
  for (const AssocId assoc : top_down(tree)) {
    if (assoc == kRootAssoc) continue;
    const AssocId above = parents[assoc];
    const ClassicStanding parent = standings[above];
    if (tree.shares[assoc] == kParentShares) {
      standings[assoc] = parent;
      continue;
    }
    const bool is_user = tree.is_user[assoc] != 0;
    const double level = level_shares(tree.shares[assoc], sibling_shares[above]);
    const double shares = parent.shares * level;
    const double used = normalized(is_user ? usage : usage_before, assoc);
    double effective = used;
    if (above != kRootAssoc && rule.depth_oblivious) {
      const double siblings = (is_user ? siblings_used : siblings_used_before)[above];
      effective = depth_oblivious_usage(shares, used, siblings, parent);
    } else if (above != kRootAssoc) {
      effective = sibling_shares[above] == 0 ? parent.effective_usage
                                             : used + (parent.effective_usage - used) * level;
    }
    standings[assoc] = {shares, effective};
  }
  return standings;
}

std::vector<double> classic_fairshare(const ShareTree& tree, std::span<const double> usage_before,
                                      std::span<const double> usage, ClassicRule rule) {
  std::vector<double> factors(tree.size());
  std::ranges::transform(classic_standings(tree, usage_before, usage, rule), factors.begin(),
                         [&](ClassicStanding standing) { return standing.factor(rule); });
  return factors;
}

}  // namespace fairwarp
