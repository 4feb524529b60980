#include "kernels/easy/flat_tree.hpp"

#include <limits>

#include "kernels/arithmetic/level_fairshare.hpp"

namespace fairwarp::easy {

FlatTree::FlatTree(const FairshareRules& rules)
    : layout(rules.tree), period(rules.period), decay(rules.decay) {
  for (std::uint32_t slot = 0; slot < layout.size(); ++slot) {
    const std::uint32_t shares = layout.shares[slot];
    const bool has_own = shares != 0 && shares != kParentShares;
    slots.push_back({has_own ? 1.0 / shares : std::numeric_limits<double>::quiet_NaN(), shares,
                     layout.users[slot], layout.slot_of[rules.tree.parent[layout.assoc[slot]]]});
  }
}

TreeView FlatTree::view() const {
  return {slots.data(),
          layout.slot_of.data(),
          layout.groups.data(),
          layout.level_begin.data(),
          layout.size(),
          static_cast<std::uint32_t>(layout.level_begin.size() - 1),
          period,
          decay};
}

}  // namespace fairwarp::easy
