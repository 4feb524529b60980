#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "kernels/arithmetic/level_fairshare.hpp"
#include "kernels/core/column.hpp"

namespace fairwarp {

inline constexpr AssocId kRootAssoc{0};

/// The shape of an association tree. The root account comes first and is its own parent. Every
/// other parent is an account, whose id may be higher than its child's; see top_down().
struct ShareTree {
  Column<AssocId, AssocId> parent{kRootAssoc};
  /// A count below 2^31 - 1, or kParentShares. The root's is a count, and is never read.
  Column<AssocId, std::uint32_t> shares{1};
  Column<AssocId, std::uint8_t> is_user{0};
  /// Slurm's stored order, which decides between tied siblings: lower first, then the lower
  /// `serial`, then the lower id.
  Column<AssocId, std::uint32_t> stored_order{0};
  Column<AssocId, std::uint64_t> serial{0};

  bool operator==(const ShareTree&) const = default;

  std::size_t size() const { return parent.size(); }

  AssocId add_account(AssocId under, std::uint32_t share_count) {
    return add(under, share_count, false);
  }
  AssocId add_user(AssocId under, std::uint32_t share_count) {
    return add(under, share_count, true);
  }

  /// Removes a childless association. Its row stays, as an account under the root that has no
  /// shares and sorts last, so that it changes no other association's result. It has no usage, and
  /// is never charged. Overwriting the row makes the id a new association.
  void remove(AssocId id);
  bool is_removed(AssocId id) const;

  /// Among siblings of equal level fairshare, the lesser goes first.
  auto tie_break(AssocId id) const {
    return std::tuple(!is_user[id], stored_order[id], serial[id], id);
  }

 private:
  AssocId add(AssocId under, std::uint32_t share_count, bool user);
};

/// Every association, each after its parent: by id, but with ancestors brought forward as needed.
std::vector<AssocId> top_down(const ShareTree& tree);

/// `usage`, by AssocId, as PriorityPasses::update_tree() leaves it.
std::vector<double> usage_after_update(std::span<const double> usage, const ShareTree& tree,
                                       std::span<const AssocId> changed);

/// For each association, its nearest ancestor whose shares are not `parent`. Associations with the
/// same one are siblings. The root is its own.
Column<AssocId, AssocId> fairshare_parents(const ShareTree& tree);

/// For each account, the shares of the siblings under it. `parent` siblings add nothing.
Column<AssocId, std::uint64_t> shares_under(const ShareTree& tree,
                                            const Column<AssocId, AssocId>& fairshare_parent);

}  // namespace fairwarp
