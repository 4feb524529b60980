#include "kernels/share_tree.hpp"

#include <cassert>

namespace fairwarp {

AssocId ShareTree::add(AssocId under, std::uint32_t share_count, bool user) {
  assert(index(under) < size() && !is_user[under]);
  const AssocId id = parent.next_id();
  parent.push_back(under);
  shares.push_back(share_count);
  is_user.push_back(user ? 1 : 0);
  stored_order.push_back(0);
  serial.push_back(0);
  return id;
}

Column<AssocId, AssocId> fairshare_parents(const ShareTree& tree) {
  Column<AssocId, AssocId> result(tree.size(), kRootAssoc);
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId parent = tree.parent[AssocId{i}];
    result[AssocId{i}] = tree.shares[parent] == kParentShares ? result[parent] : parent;
  }
  return result;
}

Column<AssocId, std::uint64_t> shares_under(const ShareTree& tree,
                                            const Column<AssocId, AssocId>& fairshare_parent) {
  Column<AssocId, std::uint64_t> sums(tree.size(), 0);
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const std::uint32_t shares = tree.shares[AssocId{i}];
    if (shares != kParentShares) sums[fairshare_parent[AssocId{i}]] += shares;
  }
  return sums;
}

}  // namespace fairwarp
