#include "kernels/share_tree.hpp"

#include <algorithm>
#include <cassert>
#include <limits>

namespace fairwarp {
namespace {

constexpr auto kLastStoredOrder = std::numeric_limits<std::uint32_t>::max();
constexpr auto kLastSerial = std::numeric_limits<std::uint64_t>::max();

}  // namespace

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

void ShareTree::remove(AssocId id) {
  assert(id != kRootAssoc);
  parent[id] = kRootAssoc;
  shares[id] = 0;
  is_user[id] = 0;
  stored_order[id] = kLastStoredOrder;
  serial[id] = kLastSerial;
}

bool ShareTree::is_removed(AssocId id) const {
  return !is_user[id] && shares[id] == 0 && parent[id] == kRootAssoc &&
         stored_order[id] == kLastStoredOrder && serial[id] == kLastSerial;
}

std::vector<AssocId> top_down(const ShareTree& tree) {
  std::vector<AssocId> order;
  order.reserve(tree.size());
  Column<AssocId, std::uint8_t> is_listed(tree.size(), 0);
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    const auto first = std::ssize(order);
    for (AssocId id{i}; !is_listed[id]; id = tree.parent[id]) {
      is_listed[id] = 1;
      order.push_back(id);
    }
    std::reverse(order.begin() + first, order.end());
  }
  return order;
}

std::vector<double> usage_after_update(std::span<const double> usage, const ShareTree& tree,
                                       std::span<const AssocId> changed) {
  std::vector<double> kept(tree.size(), 0);
  std::ranges::copy(usage, kept.begin());
  for (const AssocId id : changed) {
    if (tree.is_removed(id)) kept[index(id)] = 0;
  }
  return kept;
}

Column<AssocId, AssocId> fairshare_parents(const ShareTree& tree) {
  Column<AssocId, AssocId> result(tree.size(), kRootAssoc);
  for (const AssocId id : top_down(tree)) {
    const AssocId parent = tree.parent[id];
    result[id] = tree.shares[parent] == kParentShares ? result[parent] : parent;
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
